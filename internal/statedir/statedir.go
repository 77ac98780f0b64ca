// Package statedir is where commands keep what they need to carry on after an interruption: one private folder for
// each cluster, which one command at a time may use.
package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Variable is the environment variable that names the root.
const Variable = "OMNEBULA_STATE"

// separator joins a namespace and a name, neither of which can hold it.
const separator = "_"

// Root is the absolute path of the folder that holds all state.
type Root string

// Find returns dir or, if that is empty, $OMNEBULA_STATE, else omnebula in $XDG_STATE_HOME or ~/.local/state.
// It creates nothing.
func Find(dir string) (Root, error) {
	if dir == "" {
		dir = os.Getenv(Variable)
	}
	if dir == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("choose a folder with --state-dir or %s: %w", Variable, err)
			}
			base = filepath.Join(home, ".local", "state")
		}
		dir = filepath.Join(base, "omnebula")
	}
	dir, err := filepath.Abs(dir)
	return Root(dir), err
}

// Cluster returns the folder of a cluster. It creates nothing.
func (r Root) Cluster(namespace, name string) (Folder, error) {
	if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
		return "", fmt.Errorf("%q cannot be a namespace: %s", namespace, problems[0])
	}
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return "", fmt.Errorf("%q cannot be a cluster's name: %s", name, problems[0])
	}
	return Folder(filepath.Join(string(r), "clusters", namespace+separator+name)), nil
}

// Clusters lists the clusters that have a folder, sorted.
func (r Root) Clusters() ([]types.NamespacedName, error) {
	entries, err := os.ReadDir(filepath.Join(string(r), "clusters"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var clusters []types.NamespacedName
	for _, entry := range entries {
		namespace, name, _ := strings.Cut(entry.Name(), separator)
		if _, err := r.Cluster(namespace, name); err == nil && entry.IsDir() {
			clusters = append(clusters, types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
	return clusters, nil
}

// Folder returns a folder for work that belongs to no single cluster, such as Folder("moves", id). It creates nothing.
func (r Root) Folder(kind, name string) Folder { return Folder(filepath.Join(string(r), kind, name)) }

// Folder is the absolute path of one cluster's state. Lock it before changing anything in it.
type Folder string

// Path is the path of an entry of the folder.
func (f Folder) Path(elem ...string) string { return filepath.Join(string(f), filepath.Join(elem...)) }

// Seed is the folder of the cluster's local seed.
func (f Folder) Seed() string { return f.Path("seed") }

// Remove removes entries of the folder in the given order, with all that they hold.
func (f Folder) Remove(names ...string) error {
	for _, name := range names {
		if err := os.RemoveAll(f.Path(name)); err != nil {
			return err
		}
	}
	return nil
}
