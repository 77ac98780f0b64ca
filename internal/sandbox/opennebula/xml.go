package opennebula

import (
	"fmt"
	"strings"
	"time"
)

// element wraps ready-made XML in an element.
func element(name string, children ...string) string {
	return "<" + name + ">" + strings.Join(children, "") + "</" + name + ">"
}

// field is an element with a value that needs no escaping.
func field[T ~int | ~int64 | ~string](name string, v T) string {
	switch v := any(v).(type) {
	case string:
		return element(name, v)
	default:
		return element(name, fmt.Sprintf("%d", v))
	}
}

// cdata is an element with free text.
func cdata(name, text string) string {
	return element(name, "<![CDATA[", text, "]]>")
}

// timestamp is an element with a Unix time, which is 0 for something that has not happened.
func timestamp(name string, t time.Time) string {
	if t.IsZero() {
		return field(name, 0)
	}
	return field(name, t.Unix())
}

// idList is an element with one ID element per item.
func idList(name string, ids []int) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = field("ID", id)
	}
	return element(name, items...)
}

// dated puts the date before a message, as the server does with what drivers and the scheduler report.
func dated(t time.Time, message string) string {
	return t.Format(time.ANSIC) + ": " + message
}
