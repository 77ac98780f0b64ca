package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/scaffold"
)

const oneAuthVariable = "ONE_AUTH"

// oneAuthFromEnvironment also takes ONE_AUTH as OpenNebula's own tools do, as the path of a file.
func oneAuthFromEnvironment() (string, error) {
	value := connection.CleanText(os.Getenv(oneAuthVariable))
	if value == "" || strings.Contains(value, ":") {
		return value, nil
	}
	if _, err := os.Stat(value); err != nil {
		// It may be a password alone, so it is not repeated.
		return "", errors.New("it is neither user:password nor the path of a file")
	}
	return readValueFile(value)
}

// readValueFile returns a small file's text, which may be UTF-16 as PowerShell writes it.
func readValueFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), scaffold.MaxValueBytes+1))
	switch text := connection.CleanText(string(data)); {
	case err != nil:
		return "", err
	case len(data) > scaffold.MaxValueBytes:
		return "", fmt.Errorf("%s is larger than %d KiB", path, scaffold.MaxValueBytes>>10)
	case text == "":
		return "", fmt.Errorf("%s is empty", path)
	default:
		return text, nil
	}
}
