package pivot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/cluster"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/statedir"
)

// saveSnapshot writes the folder that clusterctl restores. Its own ToDirectory would unpause the source,
// and takes nothing less than a namespace.
func (f *folder) saveSnapshot(copies objects) (string, error) {
	var documents [][]byte
	for _, c := range copies.sorted() {
		// The folder is also a backup, so it is as clusterctl's own would be: no marks, and the Clusters paused.
		c = c.DeepCopy()
		if isCluster(c) {
			dropAnnotation(c, markAnnotation)
		} else {
			unmark(c)
		}
		// clusterctl skips what has neither a Cluster above it nor this label.
		labels := map[string]string{clusterctlv1.ClusterctlMoveLabel: ""}
		maps.Copy(labels, c.GetLabels())
		c.SetLabels(labels)
		document, err := c.MarshalJSON()
		if err != nil {
			return "", err
		}
		documents = append(documents, document)
	}
	// clusterctl reads every file of the folder, so no half-written one may ever be in it.
	dir, written := f.Path(privateDir, "objects"), f.Path(privateDir, "objects.yaml")
	if err := errors.Join(statedir.WriteFile(written, bytes.Join(documents, []byte("---\n"))), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return dir, os.Rename(written, filepath.Join(dir, filepath.Base(written)))
}

// restore has clusterctl create what the target lacks, owners first.
func (s *side) restore(ctx context.Context, dir string, copies objects) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	target := cluster.New(cluster.Kubeconfig{}, nil, cluster.InjectProxy(restoreProxy{
		client: restoreClient{Client: s.Client, copies: copies, stop: stop},
	}))
	err := target.ObjectMover().FromDirectory(ctx, target, dir)
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// restoreProxy has the one method that FromDirectory calls.
type restoreProxy struct {
	cluster.Proxy
	client client.Client
}

func (p restoreProxy) NewClient(context.Context) (client.Client, error) { return p.client, nil }

// restoreClient stands between clusterctl and the target, and mends what FromDirectory gets wrong.
type restoreClient struct {
	client.Client
	copies objects
	// stop ends the restore at the first failure. clusterctl would take a failed read for an absent object, and a
	// refused create for a done one, whose dependents then get a dead owner and are collected as garbage.
	stop context.CancelCauseFunc
}

func (c restoreClient) Get(ctx context.Context, name client.ObjectKey, into client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, name, into, options...)
	if err != nil && !apierrors.IsNotFound(err) {
		c.stop(fmt.Errorf("reading %s in the target: %w", name, err))
	}
	return err
}

// Create takes only the new owners from clusterctl. The folder lacks the marks, and clusterctl rounds large numbers.
func (c restoreClient) Create(ctx context.Context, created client.Object, options ...client.CreateOption) error {
	what := "namespace " + created.GetName()
	if o, ok := created.(object); ok {
		what = keyOf(o).String()
		owners := o.GetOwnerReferences()
		c.copies[keyOf(o)].DeepCopyInto(o)
		o.SetOwnerReferences(owners)
		o.SetUID("")
	}
	err := c.Client.Create(ctx, created, options...)
	if err != nil {
		c.stop(fmt.Errorf("creating %s in the target: %w", what, err))
	}
	return err
}

// Patch drops clusterctl's last step, which unpauses the target while the source may still act.
func (restoreClient) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

// restoreFieldOwners gives each field back to whoever set it in the source, which FromDirectory does not.
// Otherwise the move would own them all, and server-side apply could never remove one.
func (m *mover) restoreFieldOwners(ctx context.Context, s *situation) error {
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
	for _, arrival := range s.arrivals().sorted() {
		original := s.source[keyOf(arrival)]
		if original == nil || !slices.ContainsFunc(arrival.GetManagedFields(), ours) {
			continue
		}
		owners := slices.DeleteFunc(original.GetManagedFields(), ours)
		if len(owners) == 0 {
			continue
		}
		if err := m.target.amend(ctx, arrival, func(o object) { o.SetManagedFields(owners) }); err != nil {
			return err
		}
	}
	return nil
}
