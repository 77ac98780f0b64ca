package pivot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/statedir"
)

const (
	recordFile = "move.json"
	// privateDir has all that holds credentials, and is removed when the move ends.
	privateDir = "private"
)

var recordFormat = statedir.Format[record]{Kind: "Move", Version: 1}

// Holder is the management cluster that has the clusters.
type Holder string

const (
	// Source means that the move has not begun, or can still be aborted.
	Source Holder = "source"
	// Both means that the source may have given the clusters up, but must be kept until the target is proven.
	Both Holder = "both"
	// Target means that the move is done.
	Target Holder = "target"
)

// Status is how far a move has come.
type Status struct {
	Holder Holder
	// Begun is false if the folder knows of no move.
	Begun bool
}

// record never says that the source may go before it may.
type record struct {
	Holder    Holder   `json:"holder"`
	Namespace string   `json:"namespace"`
	Clusters  []string `json:"clusters"`
	// Target is that management cluster's identity.
	Target string `json:"target"`
}

// Progress reads a move's folder. A lost folder reads as a move that has not begun; Move and Abort know better.
func Progress(dir string) (Status, error) {
	r, err := readRecord(dir)
	if r == nil {
		return Status{Holder: Source}, err
	}
	return Status{Holder: r.Holder, Begun: true}, nil
}

func readRecord(dir string) (*record, error) {
	r, err := recordFormat.Read(filepath.Join(dir, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; without that file, the move carries on from the marks on the objects", err)
	}
	return &r, nil
}

// folder is a move's locked folder.
type folder struct {
	statedir.Folder
	lock   *statedir.Lock
	record *record
}

func openFolder(dir string) (*folder, error) {
	if dir == "" {
		return nil, errors.New("a move needs a folder")
	}
	f := &folder{Folder: statedir.Folder(dir)}
	var err error
	if f.lock, err = f.Lock(); err != nil {
		return nil, err
	}
	if f.record, err = readRecord(dir); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() {
	_ = f.lock.Release() // Nothing was written through it.
}

// complete names the clusters of an unfinished move, which the source may no longer have.
func (r *record) complete(options Options) Options {
	if r != nil && r.Holder == Both && r.Namespace == options.Namespace && len(options.Clusters) == 0 {
		options.Clusters = r.Clusters
	}
	return options
}

// provesDone recognises a finished move without the source, which may have been destroyed since.
func (f *folder) provesDone(ctx context.Context, options Options) (bool, error) {
	r := f.record
	if r == nil || r.Holder != Target || r.Namespace != options.Namespace || (len(options.Clusters) > 0 && !slices.Equal(r.Clusters, sorted(options.Clusters))) {
		return false, nil
	}
	target, err := open(ctx, "target", options.To)
	if err != nil || target.identity != r.Target {
		return false, err
	}
	for _, name := range r.Clusters {
		cluster := &clusterv1.Cluster{}
		if err := target.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name}, cluster); err != nil || cluster.Annotations[markAnnotation] != "" {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, f.dropSecrets()
}

func (f *folder) save(r record) error {
	if reflect.DeepEqual(f.record, &r) {
		return nil
	}
	if err := recordFormat.Write(f.Path(recordFile), r); err != nil {
		return err
	}
	f.record = &r
	return nil
}

func (f *folder) forget() error {
	f.record = nil
	return errors.Join(f.dropSecrets(), os.RemoveAll(f.Path(recordFile)))
}

func (f *folder) dropSecrets() error { return os.RemoveAll(f.Path(privateDir)) }

func sorted(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
