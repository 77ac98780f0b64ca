package chart

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	hidden = "(hidden)"
	// minSecretBytes spares messages the loss of every "1" and "on".
	minSecretBytes = 4
)

func (v *Values) noteSecrets(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			v.noteSecrets(inner)
		}
	case []any:
		for _, inner := range value {
			v.noteSecrets(inner)
		}
	case int64, float64:
		v.noteSecrets(fmt.Sprint(value))
	case string:
		inQuotes := strconv.Quote(value)
		forms := append(strings.Split(value, "\n"), inQuotes[1:len(inQuotes)-1])
		if len(value) >= minSecretBytes {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(value)))
		}
		for _, form := range forms {
			if form = strings.TrimSpace(form); len(form) >= minSecretBytes {
				v.secrets = append(v.secrets, form)
			}
		}
	}
}

// Redact hides, in a message of Helm's or of an API server's, the values that came from Secrets.
func (v Values) Redact(message string) string {
	// Longer ones first, or a secret that is part of another would leave the rest of that one showing.
	longerFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(slices.Values(v.secrets), longerFirst) {
		message = strings.ReplaceAll(message, secret, "\x00")
	}
	return strings.ReplaceAll(message, "\x00", hidden)
}

// RedactAll hides every value of a tree, for when it is not known which came from Secrets.
func RedactAll(tree map[string]any, message string) string {
	return Values{}.AlsoHiding(tree).Redact(message)
}

// AlsoHiding returns a copy whose Redact hides every value of another tree too.
func (v Values) AlsoHiding(tree map[string]any) Values {
	v.secrets = slices.Clone(v.secrets)
	v.noteSecrets(tree)
	return v
}
