package redact_test

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/base/redact"
)

func TestMask(t *testing.T) {
	var secrets redact.Secrets
	secrets.AddEnvironment(
		"STRIPE_API_KEY=sk_live_4eC39HqLyjWDarjtT1zdp7dc", "DATABASE_URL=postgres://ada:p%40ss%2Fw0rd!@db/app", "DB_PASS=abcd",
		`ODD_SECRET=a"b\c<d>e&f`, "SIGNING_KEY=-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END KEY-----",
		"CONNECTION=host=db password=opensesame", "AUTH_ENABLED=true", "MAX_TOKENS=4096", "SSH_AUTH_SOCK="+t.TempDir(), "MONKEY=capuchin")
	for text, want := range map[string]string{
		"key sk_live_4eC39HqLyjWDarjtT1zdp7dc.":         "key ***.",
		"cut sk_live_4eC39":                             "cut ***",
		`string ("sk_live_4eC39HqLyjWDarjt ...")`:       `string ("*** ...")`,
		"postgres://ada:p%40ss%2Fw0rd!@db/app":          "postgres://ada:***@db/app",
		"login failed with p@ss/w0rd!":                  "login failed with ***",
		"redis://:x@cache and amqp://bob:a@b@mq/ unset": "redis://:***@cache and amqp://bob:***@mq/ unset",
		"https://ghp_0123456789abcdefghij@example.com":  "https://***@example.com",
		`{"s":"a\"b\\c<d>e&f"}`:                         `{"s":"***"}`,
		`{"s":"a\"b\\c\u003cd\u003ee\u0026f"}`:          `{"s":"***"}`,
		"> MIIEvQIBADANBgkqhkiG9w0BAQEFAASC <":          "> *** <",
		"abcd, not abcde":                               "***, not abcde",
		"said opensesame":                               "said ***",
		"OTHER_TOKEN=from-a-file PORT=80":               "OTHER_TOKEN=*** PORT=80",
		"true 4096 capuchin http://localhost:80/a@b":    "true 4096 capuchin http://localhost:80/a@b",
	} {
		if got := secrets.Mask(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNoSecretSurvivesInAnyCompany(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		const letters = `abAB01 "\/@:=.`
		var text strings.Builder
		for range length {
			text.WriteByte(letters[random.IntN(len(letters))])
		}
		return text.String()
	}
	for range 500 {
		secret := "s" + word(12+random.IntN(30)) + "s"
		var secrets redact.Secrets
		secrets.Add(secret, secret[:10]+"overlap")
		text := word(random.IntN(20)) + secret + word(random.IntN(20))
		if masked := secrets.Mask(text); strings.Contains(masked, secret[2:]) {
			t.Fatalf("%q is in %q", secret, masked)
		}
		if encoded := base64.StdEncoding.EncodeToString([]byte(text)); secrets.Mask(encoded) == encoded {
			t.Fatalf("%q is not found in base64", secret)
		}
	}
}
