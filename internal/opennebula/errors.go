package opennebula

import (
	"errors"
	"regexp"
	"strings"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"

	"github.com/omnebula/omnebula/internal/connection"
)

// ErrorKind is what a caller needs to know about a failed call.
type ErrorKind string

// Only after Unanswered may a call have had an effect.
const (
	// Unanswered means that the request may have arrived, and may even be served still.
	Unanswered ErrorKind = "Unanswered"
	// NotSent means that no connection was made.
	NotSent ErrorKind = "NotSent"
	// Busy means that the session has no room for the call now.
	Busy ErrorKind = "Busy"
	// Unauthenticated means that the user, password or token is wrong.
	Unauthenticated ErrorKind = "Unauthenticated"
	// Forbidden means that a right is missing or the object is locked; OpenNebula words both alike.
	Forbidden ErrorKind = "Forbidden"
	// NotFound means that an object does not exist, or that none of that name is visible.
	NotFound ErrorKind = "NotFound"
	// Ambiguous means that several objects have the name.
	Ambiguous ErrorKind = "Ambiguous"
	// QuotaExceeded means that a quota of the user or the group is used up.
	QuotaExceeded ErrorKind = "QuotaExceeded"
	// NoLease means that a network gave no address.
	NoLease ErrorKind = "NoLease"
	// WrongState means that the object's state does not allow the action now.
	WrongState ErrorKind = "WrongState"
	// Refused is any other refusal.
	Refused ErrorKind = "Refused"
)

const notOpenNebula = "the answer is not OpenNebula's XML-RPC; the endpoint usually ends in :2633/RPC2"

// Error is a failed call. Its message is the same for as long as the cause is.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// KindOf returns the kind of the *Error in err's chain, or "" if there is none.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

var methodPrefix = regexp.MustCompile(`^\[one\.[a-z.]+\] `)

func classify(err error, connected bool) *Error {
	if refusal, ok := errors.AsType[*gocaerrors.ResponseError](err); ok {
		message := strings.TrimRight(methodPrefix.ReplaceAllString(refusal.Msg, ""), ". \n")
		return &Error{Kind: refusalKind(refusal.Code, message), Message: message}
	}
	failure, ok := errors.AsType[*gocaerrors.ClientError](err)
	if !ok {
		return &Error{Kind: Unanswered, Message: err.Error()}
	}
	if failure.HttpResp != nil {
		_ = failure.HttpResp.Body.Close() // goca leaves it open after an HTTP error.
	}
	switch {
	case !connected:
		return &Error{Kind: NotSent, Message: connection.DescribeNetworkError(failure.Err, "spec.ca")}
	case failure.Code == gocaerrors.ClientRespHTTP && failure.Err == nil:
		return &Error{Kind: Unanswered, Message: "the endpoint answers with HTTP status " + failure.HttpResp.Status}
	case failure.Code == gocaerrors.ClientReqHTTP || failure.Code == gocaerrors.ClientRespHTTP:
		return &Error{Kind: Unanswered, Message: connection.DescribeNetworkError(failure.Err, "spec.ca")}
	case failure.Code == gocaerrors.ClientRespXMLRPCFault:
		return &Error{Kind: Unanswered, Message: "XML-RPC " + failure.Err.Error()}
	default:
		return &Error{Kind: Unanswered, Message: notOpenNebula}
	}
}

// refusalKind reads the message too, because one code covers several causes and one cause has several codes.
func refusalKind(code gocaerrors.OneErrCode, message string) ErrorKind {
	has := func(text string) bool { return strings.Contains(message, text) }
	switch {
	case code == gocaerrors.OneAuthenticationError:
		return Unauthenticated
	case has("reached for") && has("quota"):
		return QuotaExceeded
	case code == gocaerrors.OneAuthorizationError || code == gocaerrors.OneLockedError:
		return Forbidden
	case has("Cannot get IP/MAC lease"):
		return NoLease
	case has("wrong state"):
		return WrongState
	case code == gocaerrors.OneNoExistsError || has("does not exist") || has("does not own"):
		return NotFound
	default:
		return Refused
	}
}
