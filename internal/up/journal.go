package up

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

// The entries of a cluster's folder that belong to this package.
const (
	journalFile    = "up.json"
	kubeconfigFile = "kubeconfig"
	moveFolder     = "up-move"
)

var journalFormat = statedir.Format[journal]{Kind: "OmnebulaUp", Version: 1}

// journal is written before each step that a later run could not find out about.
type journal struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Stage     stage  `json:"stage,omitempty"`
	// Seed is nil for a local one.
	Seed *existingSeed `json:"seed,omitempty"`
	// Made are the objects that were created in the seed, or were about to be.
	Made []reference `json:"made,omitempty"`
	// Applied is the digest of the manifests that were last applied in full.
	Applied string `json:"applied,omitempty"`
	// OmniEndpoint and ClusterUUID tell the cluster from others of its name, once it exists.
	OmniEndpoint string `json:"omniEndpoint,omitempty"`
	ClusterUUID  string `json:"clusterUUID,omitempty"`
}

type existingSeed struct {
	kube.Target
	// ID is the UID of kube-system, since a kubeconfig may come to mean another cluster.
	ID types.UID `json:"id"`
}

func readJournal(folder statedir.Folder) (j journal, found bool, err error) {
	return journalFormat.Find(folder.Path(journalFile))
}

// Started reports whether a run has left anything in the folder.
func Started(folder statedir.Folder) (bool, error) {
	_, found, err := readJournal(folder)
	return found, err
}

// Unfinished reports whether a run or an abort has begun, and not come to its end.
func Unfinished(folder statedir.Folder) (bool, error) {
	j, found, err := readJournal(folder)
	return found && j.Stage != done && j.Stage != stopped, err
}

// ExistingSeed returns the management cluster that a run has used and is not done with, or nil.
func ExistingSeed(folder statedir.Folder) (*kube.Target, error) {
	j, _, err := readJournal(folder)
	if j.Seed == nil || j.Stage == done {
		return nil, err
	}
	return &j.Seed.Target, nil
}

// Kubeconfig is the path at which Run keeps the cluster's kubeconfig.
func Kubeconfig(folder statedir.Folder) string { return folder.Path(kubeconfigFile) }

// Forget removes what Run keeps about a cluster that is gone.
func Forget(folder statedir.Folder) error {
	// The journal goes last, so that a kill leaves nothing that a new cluster would take for its own.
	return folder.Remove(kubeconfigFile, moveFolder, journalFile)
}

func (w *workflow) save() error { return journalFormat.Write(w.Folder.Path(journalFile), w.journal) }

func (w *workflow) reach(next stage) error {
	w.journal.Stage = next
	return w.save()
}
