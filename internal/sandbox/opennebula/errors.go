package opennebula

import "fmt"

// code is OpenNebula's class of error. It says less than it seems to: a full quota is codeAuthorization, for one.
type code int

const (
	codeAuthentication code = 256
	codeAuthorization  code = 512
	codeNoExists       code = 1024
	codeAction         code = 2048
	codeAPI            code = 4096
	codeInternal       code = 8192
	codeAllocate       code = 16384
)

// refusal is a call that the server understood and turned down. Any other error is sent as codeInternal.
type refusal struct {
	code    code
	message string
	// id is the object concerned, or -1.
	id int
}

func (r *refusal) Error() string { return r.message }

func refuse(c code, format string, args ...any) *refusal {
	return &refusal{code: c, message: fmt.Sprintf(format, args...), id: -1}
}

func (r *refusal) about(id int) *refusal {
	r.id = id
	return r
}

func invalid(format string, args ...any) error {
	return refuse(codeInternal, format, args...)
}

func forbid(caller *user, format string, args ...any) error {
	return refuse(codeAuthorization, "User [%d] : %s", caller.id, fmt.Sprintf(format, args...))
}

func missing(k kind, id int) error {
	return refuse(codeNoExists, "Error getting %s [%d].", k.noun, id).about(id)
}

func cannotAllocate(k kind, cause error) error {
	return refuse(codeAllocate, "Error allocating a new %s. %v", k.noun, cause)
}

const (
	faultType         = -501
	faultParse        = -503
	faultNoSuchMethod = -506
)

// fault is a call that failed in the XML-RPC layer.
type fault struct {
	code    int
	message string
}

func (f *fault) Error() string { return f.message }
