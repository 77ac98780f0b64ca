package opennebula

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

const maxRequestBytes = 64 << 20

// request is a decoded call. Parameter 0 holds the credentials; an absent parameter reads as its zero value.
type request struct {
	Method string  `xml:"methodName"`
	Params []param `xml:"params>param>value"`
	caller *user
	// download is the source of the image that the call allocates.
	download download
}

type param struct {
	String  *string `xml:"string"`
	Int     *int32  `xml:"int"`
	I4      *int32  `xml:"i4"`
	Boolean *bool   `xml:"boolean"`
	// Untyped is a string written without its element.
	Untyped string    `xml:",chardata"`
	Other   *struct{} `xml:",any"`
}

func decodeRequest(body io.Reader) (*request, error) {
	req := &request{}
	if err := xml.NewDecoder(body).Decode(req); err != nil {
		return req, &fault{faultParse, "Call XML not a proper XML-RPC call.  " + err.Error()}
	}
	return req, nil
}

func (p param) letter() rune {
	switch {
	case p.Int != nil, p.I4 != nil:
		return 'i'
	case p.Boolean != nil:
		return 'b'
	case p.Other != nil:
		return '?'
	default:
		return 's'
	}
}

var wrongType = map[rune]string{
	's': "Parameter that is supposed to be a string is not",
	'i': "Parameter that is supposed to be integer is not",
	'b': "Parameter that is supposed to be boolean is not",
}

func (r *request) check(required, optional string) error {
	if len(r.Params) < len(required) {
		return &fault{faultType, "Not enough parameters"}
	}
	for i, letter := range required + optional {
		if i < len(r.Params) && r.Params[i].letter() != letter {
			return &fault{faultType, wrongType[letter]}
		}
	}
	return nil
}

func (r *request) text(i int) string {
	switch {
	case i >= len(r.Params):
		return ""
	case r.Params[i].String != nil:
		return *r.Params[i].String
	default:
		return r.Params[i].Untyped
	}
}

func (r *request) number(i int) int {
	switch {
	case i >= len(r.Params):
		return 0
	case r.Params[i].Int != nil:
		return int(*r.Params[i].Int)
	default:
		return int(*r.Params[i].I4)
	}
}

func (r *request) flag(i int) bool {
	return i < len(r.Params) && *r.Params[i].Boolean
}

func encodeResponse(method string, result any, err error) string {
	var (
		f    *fault
		r    *refusal
		body string
	)
	switch {
	case err == nil:
		body = encodeArray(value("boolean", 1), encodeResult(result), value("i4", 0))
	case errors.As(err, &f):
		body = element("fault", element("value", element("struct",
			element("member", field("name", "faultCode"), value("i4", f.code)),
			element("member", field("name", "faultString"), encodeResult(f.message)))))
	default:
		if !errors.As(err, &r) {
			r = refuse(codeInternal, "%v", err)
		}
		body = encodeArray(value("boolean", 0), encodeResult("["+method+"] "+r.message),
			value("i4", int(r.code)), value("i4", r.id), value("i8", -1))
	}
	return xml.Header + element("methodResponse", body)
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#x0d;")

func encodeResult(result any) string {
	if id, ok := result.(int); ok {
		return value("i4", id)
	}
	return value("string", escaper.Replace(fmt.Sprint(result)))
}

func encodeArray(values ...string) string {
	return element("params", element("param", element("value", element("array", element("data", values...)))))
}

func value[T int | string](typeName string, v T) string {
	return element("value", field(typeName, v))
}
