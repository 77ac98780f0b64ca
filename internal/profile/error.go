package profile

import (
	"fmt"
	"strings"
)

// Error is a choice that the profile refuses.
type Error struct {
	// Field is "flavour", "kubernetesVersion", "count", "inputs.NAME" or "site.NAME".
	Field string
	// Message does not list the valid values.
	Message string
	// Valid has the values that would do, where they can be listed.
	Valid []string
}

func (e *Error) Error() string {
	if len(e.Valid) == 0 {
		return e.Message
	}
	return e.Message + "; valid: " + strings.Join(e.Valid, ", ")
}

func refuse(field string, valid []string, format string, args ...any) *Error {
	return &Error{Field: field, Message: fmt.Sprintf(format, args...), Valid: valid}
}
