package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	secretName = lazily(`(?i)SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY|HOOK_?UR[LI]|_PWD$|` +
		`(^|[_.-])(KEYS?|PASS|PW|PSW|PAT|AUTH|AUTHORIZATION|BEARER|JWT|DSN|WEBHOOK|COOKIE|SALT|SIG|SIGNATURE)($|[_.-])`)
	// camelCaseName is one such as stripeKey, or Pwd in a connection string.
	camelCaseName = lazily(`[a-z0-9](Keys?|Pass|Pwd|Auth|Salt)($|[A-Z])|^[Pp]wd$`)
	// joinedName is one such as STRIPEKEY or DBPASS, but also MONKEY and BYPASS.
	joinedName = lazily(`(?i)(KEY|PASS|PWD)$`)
	// optionName says something about a secret, as JWT_ALGORITHM does.
	optionName = lazily(`(?i)[_.-](PREFIX|NAME|PROVIDER|ALGORITHM|MODE|TYPE|BACKEND)$`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isSecret judges a variable, a flag or a setting inside one.
func isSecret(name, value string) bool {
	if name == "PWD" && strings.HasPrefix(value, "/") || name == "OLDPWD" {
		return false
	}
	isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	return (secretName().MatchString(name) || camelCaseName().MatchString(name) || !isWord && joinedName().MatchString(name)) && !isSetting(name, value)
}

// isSecretInText is stricter, since output is full of names such as key and pageToken.
func isSecretInText(name, value string) bool {
	if name == strings.ToUpper(name) {
		return isSecret(name, value)
	}
	plain := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	endings := []string{"password", "passwd", "secret", "secretkey", "apikey", "accesskey", "privatekey", "accesstoken", "refreshtoken", "authtoken", "apitoken", "privatetoken"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(plain, ending) }) && !isSetting(name, value)
}

// isSetting tells AUTH_ENABLED=true, MAX_TOKENS=4096 and SSH_AUTH_SOCK=/run/agent from secrets.
func isSetting(name, value string) bool {
	if filepath.IsAbs(value) {
		_, err := os.Stat(value)
		return err == nil
	}
	isCount := len(value) < shortestDistinct && strings.Trim(value, "0123456789") == "" && !strings.Contains(strings.ToUpper(name), "PASS")
	isOption := len(value) < 2*shortestDistinct && optionName().MatchString(name)
	return isCount || isOption || slices.Contains([]string{"true", "false", "none", "null", "auto", "enabled", "disabled"}, strings.ToLower(value))
}
