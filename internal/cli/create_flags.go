package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

// countFlag tells 0 from a count that was not given.
type countFlag struct{ count **int32 }

func (f countFlag) String() string { return "" }
func (f countFlag) Type() string   { return "int" }

func (f countFlag) Set(value string) error {
	count, err := strconv.ParseInt(value, 10, 32)
	if err != nil || count < 0 {
		return errors.New("give a number of machines")
	}
	*f.count = new(int32(count))
	return nil
}

// namesFlag collects names. pflag's own slice would take a script's empty variable for no name, and so turn "all but
// this group" or "only this machine" into "all".
type namesFlag []string

func (f *namesFlag) String() string { return "" }
func (f *namesFlag) Type() string   { return "names" }

func (f *namesFlag) Set(text string) error {
	names := strings.Split(text, ",")
	if slices.Contains(names, "") {
		return errors.New("give a name")
	}
	*f = append(*f, names...)
	return nil
}

// inputsFlag collects NAME=VALUE. pflag's own map would split a value at its commas, and let the last of two win.
type inputsFlag map[string]string

func (f *inputsFlag) String() string { return "" }
func (f *inputsFlag) Type() string   { return "NAME=VALUE" }

func (f *inputsFlag) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("give NAME=VALUE")
	}
	if earlier, taken := (*f)[name]; taken && earlier != value {
		return fmt.Errorf("%q is given two values", name)
	}
	if *f == nil {
		*f = inputsFlag{}
	}
	(*f)[name] = value
	return nil
}

// nodeGroupsFlag collects the first node groups of a cluster.
type nodeGroupsFlag []lifecycle.CreateNodeGroupRequest

func (f *nodeGroupsFlag) String() string { return "" }
func (f *nodeGroupsFlag) Type() string   { return "NAME[:FLAVOUR[:COUNT]]" }

func (f *nodeGroupsFlag) Set(text string) error {
	var group lifecycle.CreateNodeGroupRequest
	name, rest, _ := strings.Cut(text, ":")
	flavour, count, hasCount := strings.Cut(rest, ":")
	if name == "" || hasCount && (countFlag{&group.Count}).Set(count) != nil {
		return errors.New("give " + f.Type() + ", such as gpu:large:3")
	}
	group.Name, group.Flavour = name, flavour
	*f = append(*f, group)
	return nil
}
