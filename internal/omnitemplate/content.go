package omnitemplate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
)

// syntax is what one sort of content must look like.
type syntax struct {
	maxBytes int
	check    func(documents [][]byte) error
	// parse is how Omni reads a whole text.
	parse func(text []byte) error
	// verbatim keeps a text that Omni can read as it is, so that an adopted resource does not change.
	verbatim bool
}

// content returns, as valid YAML documents, what is given either inline or by a source.
func (v Values) content(inline *apiextensionsv1.JSON, from bootstrapv1.ValueSource, want syntax) (string, error) {
	source, key := sourceOf(from)
	if (inline == nil) == (source.Name == "") {
		return "", errors.New("it needs its content either inline or in valueFrom")
	}
	if inline != nil {
		var text string
		if json.Unmarshal(inline.Raw, &text) == nil {
			return want.readText(text)
		}
		return want.read(inline.Raw, objectDocuments)
	}
	value, err := v.get(source, key)
	if err != nil {
		return "", err
	}
	text, err := want.readText(value)
	if err != nil {
		if source.Kind == SecretKind {
			err = withoutContent(err)
		}
		return "", fmt.Errorf("key %s of %s: %w", key, source, err)
	}
	return text, nil
}

func (s syntax) readText(text string) (string, error) {
	clean, err := s.read([]byte(text), splitDocuments)
	if err == nil && s.verbatim && s.parse([]byte(text)) == nil {
		return text, nil
	}
	return clean, err
}

func (s syntax) read(raw []byte, split func([]byte) ([][]byte, error)) (string, error) {
	if len(raw) > s.maxBytes {
		return "", plainError(fmt.Sprintf("it has %d KiB; the limit is %d KiB", len(raw)>>10, s.maxBytes>>10))
	}
	documents, err := split(raw)
	switch {
	case err != nil:
	case len(documents) == 0:
		err = plainError("it is empty")
	default:
		err = s.check(documents)
	}
	if err != nil {
		return "", oneLineError{err}
	}
	return string(joinDocuments(documents)), nil
}

type oneLineError struct{ error }

func (e oneLineError) Error() string { return strings.Join(strings.Fields(e.error.Error()), " ") }
func (e oneLineError) Unwrap() error { return e.error }

// plainError quotes nothing of the content that it is about.
type plainError string

func (e plainError) Error() string { return string(e) }

// documentError is a fault in one document, counted from 1.
type documentError struct {
	number int
	cause  error
}

func (e documentError) Error() string { return fmt.Sprintf("document %d: %v", e.number, e.cause) }
func (e documentError) Unwrap() error { return e.cause }

// withoutContent keeps of an error what is known to be free of a Secret's content. Parsers quote their input.
func withoutContent(err error) error {
	cause, isPlain := errors.AsType[plainError](err)
	if !isPlain {
		cause = "it is not valid; the cause would quote the Secret, so try the same text inline with omnebula validate"
	}
	if located, ok := errors.AsType[documentError](err); ok {
		return documentError{located.number, cause}
	}
	return cause
}
