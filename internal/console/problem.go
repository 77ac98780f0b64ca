package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

const (
	problemType = "application/problem+json"
	// maxMistakes bounds the answer to a body that is wrong throughout.
	maxMistakes = 5
)

// Problem is every error of the API, in the form of RFC 9457.
type Problem struct {
	Status int      `json:"status"`
	Title  string   `json:"title" doc:"The status in words."`
	Detail string   `json:"detail" doc:"What is wrong, for people."`
	Field  string   `json:"field,omitempty" doc:"The parameter or the body's field at fault, such as flavour or nodeGroups[0].count."`
	Valid  []string `json:"valid,omitempty" doc:"The values that would have been accepted."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus tells huma the answer's status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType tells huma the answer's type.
func (p *Problem) ContentType(string) string { return problemType }

func newProblem(status int, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

func unauthorized(detail string) *Problem { return newProblem(http.StatusUnauthorized, detail) }

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p)
}

// This variable is huma's way to set the type of its own errors.
func init() { huma.NewError = requestProblem }

// requestProblem describes a request that does not fit its schema. It leaves out the values, which may be passwords.
func requestProblem(status int, message string, causes ...error) huma.StatusError {
	problem := newProblem(status, message)
	var mistakes []string
	for _, cause := range causes[:min(len(causes), maxMistakes)] {
		detail, ok := errors.AsType[*huma.ErrorDetail](cause)
		if !ok {
			continue
		}
		mistakes = append(mistakes, fmt.Sprintf("%.200s: %.200s", detail.Location, detail.Message))
		if problem.Field == "" {
			_, problem.Field, _ = strings.Cut(detail.Location, ".")
		}
	}
	if len(mistakes) > 0 {
		problem.Detail = strings.Join(mistakes, "; ")
	}
	return problem
}

var statusOfReason = map[lifecycle.Reason]int{
	lifecycle.Invalid:   http.StatusUnprocessableEntity,
	lifecycle.NotFound:  http.StatusNotFound,
	lifecycle.Forbidden: http.StatusForbidden,
	lifecycle.Conflict:  http.StatusConflict,
	lifecycle.Failed:    http.StatusConflict,
}

func problemOf(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	refusal, refused := errors.AsType[*lifecycle.Error](err)
	switch {
	case refused && refusal.Reason == lifecycle.Unauthorized:
		// Not 401: the console knows the caller, and signing in to it again would not help.
		return newProblem(http.StatusBadGateway, "Kubernetes does not accept your credential: "+err.Error())
	case refused && statusOfReason[refusal.Reason] != 0:
		problem := newProblem(statusOfReason[refusal.Reason], err.Error())
		problem.Field, problem.Valid = refusal.Field, refusal.Valid
		return problem
	case errors.Is(err, context.DeadlineExceeded):
		return newProblem(http.StatusGatewayTimeout, fmt.Sprintf("Kubernetes did not answer within %s", requestTimeout))
	}
	return newProblem(http.StatusBadGateway, "cannot ask Kubernetes: "+err.Error())
}
