package programs

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

var ownModule = regexp.MustCompile(`(?m)^module\s+github\.com/omnebula/omnebula\s*$`)

// Checkout returns the root of the Omnebula checkout that holds the running binary or, failing that, the working directory.
func Checkout() (string, error) {
	for _, start := range []func() (string, error){ExecutableDir, os.Getwd} {
		if dir, err := start(); err == nil {
			if root := checkoutAbove(dir); root != "" {
				return root, nil
			}
		}
	}
	return "", errors.New("neither this program nor the working directory is inside an Omnebula checkout")
}

func checkoutAbove(dir string) string {
	for {
		if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && ownModule.Match(goMod) {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}
