package dist

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/omnebula/omnebula/internal/release"
)

// writeChecksums lists the files under dir as `sha256sum --check` reads them.
func writeChecksums(dir string, except ...string) error {
	var list []byte
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains(except, name) {
			return err
		}
		sum, err := checksum(filepath.Join(dir, name))
		list = append(list, sum+"  "+name+"\n"...)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, release.ChecksumsFile), list, 0o644)
}

func checksum(name string) (string, error) {
	hash := sha256.New()
	err := copyFile(hash, name)
	return hex.EncodeToString(hash.Sum(nil)), err
}
