package seedvm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	redacted = "REDACTED"
	// shortestSecret keeps a value such as "1" from taking every text apart.
	shortestSecret = 4
)

var (
	urlLogin = regexp.MustCompile(`(://)[^/\s]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s?]*\?)[^\s"]+`)
)

// redactor takes secrets out of text.
type redactor struct{ replacer *strings.Replacer }

// newRedactor knows each secret whole, by line, and as the password of user:password, in the forms that errors quote.
func newRedactor(secrets []string) redactor {
	var forms []string
	for _, secret := range secrets {
		parts := append(strings.Split(secret, "\n"), secret)
		if _, password, found := strings.Cut(secret, ":"); found {
			parts = append(parts, password)
		}
		for _, part := range parts {
			if trimmed := strings.TrimSpace(part); len(trimmed) >= shortestSecret {
				inJSON, _ := json.Marshal(trimmed) // A string always has a JSON form.
				inGo := strconv.Quote(trimmed)
				forms = append(forms, trimmed, string(inJSON[1:len(inJSON)-1]), inGo[1:len(inGo)-1], url.QueryEscape(trimmed),
					base64.RawStdEncoding.EncodeToString([]byte(part)))
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func (r redactor) clean(text string) string {
	return urlQuery.ReplaceAllString(urlLogin.ReplaceAllString(r.replacer.Replace(text), "$1"), "$1")
}

// printable keeps what a VM says from steering the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
