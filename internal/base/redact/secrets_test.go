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

func TestASecretInAVariableIsKnownByItself(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, variable := range []string{
		"STRIPEKEY=@", "stripeKey=@", "DBPASS=@", "REGISTRY_PSW=@", "CHAT_HOOK_URL=@",
		"STORAGE=AccountName=a;AccountKey=@;", "ODBC=Server=a;Uid=b;Pwd=@;", "PG=host=db password='@'",
		"FILES=https://files.example/a?sig=@", `CONFIG={"db": {"password": "@"}}`, "OTLP_HEADERS=Authorization=Bearer @",
	} {
		var secrets redact.Secrets
		secrets.AddEnvironment(strings.Replace(variable, "@", secret, 1))
		if got := secrets.Mask("it is " + secret); got != "it is ***" {
			t.Errorf("%s: got %s", variable, got)
		}
	}
}

func TestMaskKnowsEscapesAndShapes(t *testing.T) {
	var secrets redact.Secrets
	secrets.AddEnvironment(`ODD_SECRET=café'/ <b>"x`, "API_KEY=0123abcd", `DB=postgres://app:say"when@db/shop`,
		"PWD=/no/such/folder", "JWT_ALGORITHM=HS256", "CACHE_KEY_PREFIX=shop")
	for text, want := range map[string]string{
		`"caf\u00e9'/ <b>\"x"`:                         `"***"`,
		`b'caf\xc3\xa9\'/ <b>"x'`:                      `b'***'`,
		`"b'caf\\xc3\\xa9\\'/ <b>\"x'"`:                `"b'***'"`,
		`café&#x27;/ &lt;b&gt;&quot;x`:                 `***`,
		`caf%C3%A9%27/%20%3Cb%3E%22x`:                  `***`,
		`3031323361626364 say"when`:                    `*** ***`,
		`postgres://app:a/b+c@db/shop`:                 `postgres://app:***@db/shop`,
		`app:swordfish@tcp(db:3306)/shop`:              `app:***@tcp(db:3306)/shop`,
		`redis://swordfish@cache`:                      `redis://***@cache`,
		`{'PASSWORD': 'a b', "clientSecret":"c\"d"}`:   `{'PASSWORD': '***', "clientSecret":"***"}`,
		`"{\"password\": \"a b\", \"user\": \"ada\"}"`: `"{\"password\": \"***\", \"user\": \"ada\"}"`,
		`url=/a?access_token=abc&b=c DB_PASS="a b"`:    `url=/a?access_token=***&b=c DB_PASS="***"`,
		`{"authorization":"Basic dTpzd29yZGZpc2g="}`:   `{"authorization":"Basic ***"}`,
	} {
		if got := secrets.Mask(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{
		`/no/such/folder HS256 shop.tasks`, `{"key":"a","pageToken":"b","password":null,"secret":""} password: too short`,
		`http://[::1]:80/a@b http://host:8080/@ada ["http://host:80","ada@example.com"]`, `{"a":"password=","b":"c"}`,
	} {
		if got := secrets.Mask(text); got != text {
			t.Errorf("%s: got %s", text, got)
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
