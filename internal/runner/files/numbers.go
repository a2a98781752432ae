package files

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// checkJavaScriptNumbers refuses a whole number that JSON.parse would change, such as a 64-bit id.
func checkJavaScriptNumbers(input []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(input), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil // the end; the library refuses input that is not JSON
		}
		if token.Kind() != '0' {
			continue
		}
		written := token.String()
		read, _ := strconv.ParseFloat(written, 64)
		if math.Abs(read) >= 1<<53 && significantDigits(written) != significantDigits(strconv.FormatFloat(read, 'e', -1, 64)) {
			return fmt.Errorf("the input has the number %.40s at %q, which JavaScript cannot hold exactly; write it as a string", written, decoder.StackPointer())
		}
	}
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
