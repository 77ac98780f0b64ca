package serviceplan

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/google/uuid"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// structureFunction is the author's consent that a tenant fills in a whole object or list.
const structureFunction = "structure"

// function is one member of $func.
type function struct {
	usage            string
	minArgs, maxArgs int
	// random says that the function draws from a stream. The argument after the needed ones is its seed.
	random bool
	// confidential says that results serve as passwords.
	confidential bool
	// lenient says that an argument without a value is passed as nil. Otherwise the call has no value either.
	lenient bool
	apply   func(args []any, source *stream) (any, error)
}

var functions = map[string]function{
	"base64encode": {usage: "value", minArgs: 1, maxArgs: 1, apply: func(args []any, _ *stream) (any, error) {
		return base64.StdEncoding.EncodeToString([]byte(expr.Format(args[0]))), nil
	}},
	"string": {usage: "value, ...", minArgs: 1, maxArgs: 16, lenient: true, apply: func(args []any, _ *stream) (any, error) {
		return join(args), nil
	}},
	structureFunction: {usage: "value", minArgs: 1, maxArgs: 1, apply: func(args []any, _ *stream) (any, error) {
		return args[0], nil
	}},
	"random":       {usage: "string, length[, seed]", minArgs: 2, maxArgs: 3, random: true, confidential: true, apply: randomText},
	"uuidv4":       {usage: "[seed]", maxArgs: 1, random: true, confidential: true, apply: randomUUID},
	"randomminmax": {usage: "min, max[, seed]", minArgs: 2, maxArgs: 3, random: true, apply: randomNumber},
}

func join(values []any) string {
	var text strings.Builder
	for _, value := range values {
		text.WriteString(expr.Format(value))
	}
	return text.String()
}

func randomText(args []any, source *stream) (any, error) {
	if args[0] != "string" {
		return nil, errors.New("the first argument must be the word string")
	}
	length, ok := args[1].(int64)
	if !ok || length < 1 || length > maxRandomLength {
		return nil, fmt.Errorf("the length must be a whole number from 1 to %d", maxRandomLength)
	}
	return source.text(alphanumeric, int(length)), nil
}

func randomUUID(_ []any, source *stream) (any, error) {
	id, err := uuid.NewRandomFromReader(strings.NewReader(string(source.block())))
	return id.String(), err
}

func randomNumber(args []any, source *stream) (any, error) {
	least, leastOK := args[0].(int64)
	most, mostOK := args[1].(int64)
	if !leastOK || !mostOK || least > most || least < math.MinInt32 || most > math.MaxUint32 {
		return nil, errors.New("min and max must be whole numbers of at most 32 bits, and min not greater than max")
	}
	return least + int64(source.below(uint64(most-least+1))), nil
}
