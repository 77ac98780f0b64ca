package teardown

import (
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

// The entries of a cluster's folder that belong to this package.
const (
	journalFile    = "delete.json"
	kubeconfigFile = "delete-kubeconfig"
	moveFolder     = "delete-move"
)

var journalFormat = statedir.Format[journal]{Kind: "OmnebulaDeletion", Version: 1}

// stage is how far a deletion in a seed has come. The values are stored.
type stage string

const (
	moving   stage = "moving"
	deleting stage = "deleting"
	// gone means that only the seed is left, and may be half removed.
	gone stage = "gone"
)

// journal is kept only where a seed takes part. Elsewhere the Cluster's own deletion is the record.
type journal struct {
	Stage stage `json:"stage"`
	// UID is that of the Cluster where it was found.
	UID types.UID `json:"uid"`
	// Orphan is the policy that the user agreed to.
	Orphan bool `json:"orphan,omitempty"`
	// Own means that the rest of the folder is about this cluster, and no namesake.
	Own bool `json:"own,omitempty"`
}

// Unfinished reports whether a deletion through the folder's seed has begun, and not come to its end.
func Unfinished(folder statedir.Folder) (bool, error) {
	_, found, err := journalFormat.Find(folder.Path(journalFile))
	return found, err
}

// Forget removes what a deletion keeps in the folder, but for the seed.
func Forget(folder statedir.Folder) error {
	return folder.Remove(moveFolder, kubeconfigFile, journalFile)
}

func (d *Deletion) reach(next stage) error {
	d.journal.Stage = next
	return journalFormat.Write(d.Folder.Path(journalFile), d.journal)
}

// keepKubeconfig copies the way to a cluster into the folder, since by the next run the user's may lead elsewhere.
func (d *Deletion) keepKubeconfig(target kube.Target) error {
	config, err := target.LoadingRules().Load()
	if err != nil {
		return err
	}
	if target.Context != "" {
		config.CurrentContext = target.Context
	}
	if err := errors.Join(clientcmdapi.MinifyConfig(config), clientcmdapi.FlattenConfig(config)); err != nil {
		return err
	}
	data, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	return statedir.WriteFile(d.Folder.Path(kubeconfigFile), data)
}
