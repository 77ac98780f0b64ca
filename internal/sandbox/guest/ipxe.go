package guest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The ends of a script after which the firmware does not get to try the disk.
var (
	errHalted   = errors.New("the boot script halts")
	errAskAgain = errors.New("the boot script asks for itself again")
)

// loaded is what a script has put in memory.
type loaded struct {
	kernel, initrd []byte
	args           []string
}

var ipxeVariable = regexp.MustCompile(`\$\{[^}]*\}`)

// runScript plays the part of iPXE that the two boot services use. It jumps only forwards.
func runScript(script string, variables map[string]string, fetch func(url string) ([]byte, error)) (loaded, error) {
	if !strings.HasPrefix(script, "#!ipxe") {
		return loaded{}, errors.New("no boot script was served")
	}
	var (
		memory  loaded
		failure error
		skipTo  string
	)
	for line := range strings.Lines(script) {
		line, label, recovers := strings.Cut(line, "|| goto ")
		words := strings.Fields(ipxeVariable.ReplaceAllStringFunc(line, func(name string) string { return variables[strings.Trim(name, "${}")] }))
		if len(words) == 0 || skipTo != "" && words[0] != skipTo {
			continue
		}
		var err error
		switch skipTo = ""; {
		case words[0] == "halt":
			return loaded{}, errHalted
		case words[0] == "chain":
			return loaded{}, errors.Join(errAskAgain, failure)
		case words[0] == "boot" && memory.kernel != nil:
			return memory, nil
		case words[0] == "boot":
			err = errors.New("the boot script names no kernel")
		case words[0] == "set" && len(words) > 1:
			variables[words[1]] = strings.Join(words[2:], " ")
		case words[0] == "kernel", words[0] == "initrd":
			err = memory.load(words[0], words[1:], fetch)
		case !strings.ContainsAny(words[0][:1], "#:") && !slices.Contains([]string{"echo", "dhcp", "sleep"}, words[0]):
			err = fmt.Errorf("iPXE has no command %q", words[0])
		}
		if err != nil && !recovers {
			return loaded{}, err
		}
		if err != nil {
			failure, skipTo = err, ":"+strings.TrimSpace(label)
		}
	}
	return loaded{}, errors.Join(errors.New("the boot script boots nothing"), failure)
}

func (l *loaded) load(command string, words []string, fetch func(url string) ([]byte, error)) error {
	if len(words) >= 2 && words[0] == "--name" {
		words = words[2:]
	}
	if len(words) == 0 {
		return fmt.Errorf("%s needs a URL", command)
	}
	content, err := fetch(words[0])
	if err != nil {
		return fmt.Errorf("loading the %s: %w", command, err)
	}
	if command == "kernel" {
		l.kernel, l.args = content, words[1:]
	} else {
		l.initrd = content
	}
	return nil
}
