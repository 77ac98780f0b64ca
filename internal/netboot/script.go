package netboot

import (
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

const maxScriptBytes = 64 << 10

var (
	settingPattern = regexp.MustCompile(`\$\{[^${}]+\}`)
	entryPattern   = regexp.MustCompile(`^# Configuration: ([-\w.:]{1,253})$`)
)

// Script is what an iPXE script does if every download succeeds.
type Script struct {
	// Kernel is empty unless the script loads one and boots it.
	Kernel, Initrd string
	Args           []string
	// Entry is the name of the entry, which only boot-service gives.
	Entry string
	// Halts means that the script stops the node.
	Halts bool
}

// Parse follows a script of boot-service or BSS to its end. It refuses commands that it cannot follow.
func Parse(text string) (Script, error) {
	if len(text) > maxScriptBytes {
		return Script{}, unreadable("is larger than the limit of %d KiB", maxScriptBytes>>10)
	}
	if !strings.HasPrefix(text, "#!ipxe") {
		return Script{}, unreadable("is no iPXE script; check the boot service's URL in the connection")
	}
	var script Script
	settings, number := map[string]string{}, 0
	for line := range strings.Lines(text) {
		number++
		if match := entryPattern.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			script.Entry = match[1]
		}
		words, fits := commandOf(line, settings)
		if !fits {
			return Script{}, unreadable("expands past the limit of %d KiB in line %d", maxScriptBytes>>10, number)
		}
		if len(words) == 0 || words[0][0] == ':' {
			continue
		}
		switch command, operands := words[0], words[1:]; {
		case command == "echo" || command == "dhcp" || command == "sleep" || command == "imgfree" || command == "imgstat":
		case command == "set" && len(operands) > 0:
			settings[operands[0]] = strings.Join(operands[1:], " ")
		case command == "kernel":
			script.Kernel, script.Args = imageOf(operands)
		case command == "initrd" && script.Initrd == "":
			script.Initrd, _ = imageOf(operands)
		case command == "boot" && len(operands) == 0:
			return script, nil
		case command == "halt" || command == "chain" || command == "exit":
			return Script{Entry: script.Entry, Halts: command == "halt"}, nil
		default:
			return Script{}, unreadable("has a command in line %d whose effect is not known", number)
		}
	}
	return Script{Entry: script.Entry}, nil
}

// commandOf returns a line's first command. Settings that the script did not make stay as they are written.
func commandOf(line string, settings map[string]string) (words []string, fits bool) {
	words = strings.Fields(line)
	if end := slices.IndexFunc(words, func(word string) bool { return word == "||" || word[0] == '#' }); end >= 0 {
		words = words[:end]
	}
	room := maxScriptBytes
	expanded := settingPattern.ReplaceAllStringFunc(strings.Join(words, " "), func(reference string) string {
		value, found := settings[reference[2:len(reference)-1]]
		if room -= len(value); !found || room < 0 {
			return reference
		}
		return value
	})
	return strings.Fields(expanded), room >= 0
}

func imageOf(operands []string) (url string, args []string) {
	if len(operands) >= 2 && operands[0] == "--name" {
		operands = operands[2:]
	}
	if len(operands) == 0 {
		return "", nil
	}
	return operands[0], operands[1:]
}

func unreadable(format string, args ...any) error {
	return progress.Waitf(infrav1.BootScriptUnreadableReason, "the node's boot script "+format, args...)
}
