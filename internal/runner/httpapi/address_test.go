package httpapi

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckAddress(t *testing.T) {
	long := strings.Repeat("x", 16)
	for _, c := range []struct{ address, token, want string }{
		{"8080", "short", "127.0.0.1:8080"},
		{"[::1]:8080", "short", "[::1]:8080"},
		{":8080", long, ":8080"},
		{":8080", "short", "too short"},
		{"8080", "", "needs a bearer token"},
		{"http://localhost:8080", long, "cannot listen"},
		{"65536", long, "cannot listen"},
	} {
		if got := fmt.Sprint(checkAddress(c.address, c.token)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
