package seedvm

import (
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/statedir"
)

const (
	recordFile = "seed-vm.json"
	// markPrefix carries the version of the label on a seed VM and on the image that was imported for it.
	markPrefix = "omnebula/seed-v1/"
)

var recordFormat = statedir.Format[record]{Kind: "SeedVM", Version: 1}

// record is what the launcher keeps. Each field is written before the remote effect that it stands for.
type record struct {
	// ID is random, and makes the mark.
	ID string `json:"id"`
	// Connection lets an abort do without the manifests. Installation is what answered there.
	Connection   connection.Settings `json:"connection"`
	Installation string              `json:"installation"`

	Key         specKey `json:"key"`
	PairingCode string  `json:"pairingCode"`
	// Orders is the number of the latest order.
	Orders int `json:"orders"`

	// Unanswered is true from a call that creates something until that has been seen, or refused.
	Unanswered bool `json:"unanswered,omitempty"`
	// Imported means that the image of an import has been seen.
	Imported bool `json:"imported,omitempty"`
	// VM is the one VM that may get the key.
	VM *int `json:"vm,omitempty"`
	// Offer is the agent's key that Key goes to. While it is empty the VM can have made nothing.
	Offer string `json:"offer,omitempty"`
	// Moved means that the cluster manages itself.
	Moved bool `json:"moved,omitempty"`
	// Kept means that all is done, and that the VM stays only because the user asked.
	Kept bool `json:"kept,omitempty"`
	// Released means that the VM holds nothing of its own and never will, and that its removal may have begun.
	Released bool `json:"released,omitempty"`
}

func (r record) mark() string { return markPrefix + r.ID }

func (r record) imageName() string { return "omnebula-seed-" + r.ID }

func readRecord(folder statedir.Folder) (r record, found bool, err error) {
	return recordFormat.Find(folder.Path(recordFile))
}

// Exists reports whether the folder's cluster has a seed VM, or may have one.
func Exists(folder statedir.Folder) (bool, error) {
	_, found, err := readRecord(folder)
	return found, err
}
