package serviceplan

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// hidden stands for what is confidential.
const hidden = "(hidden)"

// secrets holds an instance's confidential texts, in the forms in which servers and operators repeat them.
// Only Render adds to it: nothing confidential may be used where the resource is read.
type secrets struct {
	forms map[string]bool
}

func (s *secrets) add(secret string) {
	if secret == "" || s.forms[secret] {
		return
	}
	if s.forms == nil {
		s.forms = map[string]bool{}
	}
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	// A string always has a JSON form.
	asJSON, _ := json.Marshal(secret)
	for _, form := range []string{
		secret, strings.TrimSpace(secret),
		inner(strconv.Quote(secret)), inner(string(asJSON)), inner(inner(expr.Format([]any{secret}))),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
		url.QueryEscape(secret), url.PathEscape(secret), strings.TrimPrefix(url.UserPassword("", secret).String(), ":"),
	} {
		if form != "" {
			s.forms[form] = true
		}
	}
}

// redact marks every byte first, so that two secrets that overlap are both hidden in full.
func (s *secrets) redact(text string) string {
	covered := make([]bool, len(text))
	for form := range s.forms {
		for from, marked := 0, 0; ; from++ {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			from += at
			for marked = max(marked, from); marked < from+len(form); marked++ {
				covered[marked] = true
			}
		}
	}
	var redacted strings.Builder
	for i := range len(text) {
		if !covered[i] {
			redacted.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			redacted.WriteString(hidden)
		}
	}
	return redacted.String()
}

// show is like the function of that name. It hides before it shortens, since half a secret would not be recognised.
func (s *secrets) show(value any) string {
	if text, ok := value.(string); ok {
		return show(s.redact(text))
	}
	return phrase.Shorten(s.redact(expr.Format(value)), maxShownBytes)
}

const maxShownBytes = 200

// show writes a value for a message.
func show(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(phrase.Shorten(text, maxShownBytes))
	}
	return phrase.Shorten(expr.Format(value), maxShownBytes)
}
