package openchami

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode"
)

// ErrorKind is what a caller needs to know about a failed call.
type ErrorKind string

// Only after Unanswered may a call have had an effect.
const (
	// Unanswered means that the request may have arrived, and may even be served still.
	Unanswered ErrorKind = "Unanswered"
	// NotSent means that the request did not reach the service.
	NotSent ErrorKind = "NotSent"
	// Busy means that the session has no room for the call now.
	Busy ErrorKind = "Busy"
	// Unauthenticated means that the token, the certificate or the password is refused.
	Unauthenticated ErrorKind = "Unauthenticated"
	// Forbidden means that the account lacks a right.
	Forbidden ErrorKind = "Forbidden"
	// NotFound means that the service itself says that an object does not exist. A gateway's 404 does not count.
	NotFound ErrorKind = "NotFound"
	// Conflict means that a group's label or a node is taken.
	Conflict ErrorKind = "Conflict"
	// Unsupported means that the site has no means to do this.
	Unsupported ErrorKind = "Unsupported"
	// Refused is any other refusal.
	Refused ErrorKind = "Refused"
)

// Error is a failed call. Its message is the same for as long as the cause is, and holds no secret.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

func failure(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the *Error in err's chain, or "" if there is none.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

func ignoreNotFound(err error) error {
	if KindOf(err) == NotFound {
		return nil
	}
	return err
}

func kindOfStatus(status int) ErrorKind {
	switch {
	case status == http.StatusUnauthorized:
		return Unauthenticated
	case status == http.StatusForbidden:
		return Forbidden
	case status == http.StatusNotFound:
		return NotFound
	case status == http.StatusConflict:
		return Conflict
	case status == http.StatusTooManyRequests:
		return Busy
	case status >= http.StatusInternalServerError:
		return Unanswered
	default:
		return Refused
	}
}

// explanation reads the error bodies of all of the services. own is false for what a gateway could have written.
func explanation(body []byte) (text string, own bool) {
	var problem struct {
		Title, Detail, Error string
		Description          string `json:"error_description"`
	}
	if json.Unmarshal(body, &problem) == nil {
		text = cmp.Or(problem.Detail, problem.Description, problem.Error, problem.Title)
		return text, text != ""
	}
	if text = strings.TrimSpace(string(body)); strings.HasPrefix(text, "<") || strings.HasPrefix(text, "{") {
		return "", false
	}
	return text, false
}

const maxQuoted = 200

var (
	// secretText matches JWTs, and the secrets that kernel arguments carry.
	secretText = regexp.MustCompile(`eyJ[\w-]+\.[\w.-]+|(?i:jointoken|talos\.config\.\w+|password)=\S+`)
	// changingText matches times, and the ports that a service's own calls were made from.
	changingText = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(Z|[+-]\d\d:?\d\d)?|:\d+->`)
)

// quotable makes another program's words fit for a condition: one short line that holds still, without secrets.
func quotable(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	text = changingText.ReplaceAllString(secretText.ReplaceAllString(text, "[hidden]"), "...")
	words := strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.TrimRight(strings.Join(words, " "), "."))
	if len(line) > maxQuoted {
		return string(line[:maxQuoted]) + "..."
	}
	return string(line)
}
