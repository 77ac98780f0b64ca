package helm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// The labels that hold a note, on the Secret of each revision that we make.
const (
	revisionLabel    = shared.KeyPrefix + "helm-revision-v1"
	inputsLabel      = shared.KeyPrefix + "helm-inputs-v1"
	settingsLabel    = shared.KeyPrefix + "helm-settings-v1"
	operationLabel   = shared.KeyPrefix + "helm-operation-v1"
	attemptLabel     = shared.KeyPrefix + "helm-attempt-v1"
	interruptedLabel = shared.KeyPrefix + "helm-interrupted-v1"
)

// note says why a revision was made. That of a rollback has the inputs and the attempt of the upgrade that failed.
type note struct {
	// revision is the one that the note was written for. The helm command copies labels to the revisions that it makes.
	revision    int
	inputs      string
	settings    string
	operation   remedy
	attempt     int
	interrupted bool
}

func (n note) labels(mark string) map[string]string {
	return map[string]string{
		addonsv1.OwnerLabel: mark,
		revisionLabel:       strconv.Itoa(n.revision),
		inputsLabel:         n.inputs,
		settingsLabel:       n.settings,
		operationLabel:      string(n.operation),
		attemptLabel:        strconv.Itoa(n.attempt),
	}
}

// revision is what the labels of one of Helm's Secrets say.
type revision struct {
	secret  string
	number  int
	status  common.Status
	changed time.Time
	mark    string
	note    note
}

// madeByUs tells our revisions from those that someone made of our release with the helm command.
func (r revision) madeByUs() bool { return r.note.revision == r.number }

func revisionOf(secret metav1.ObjectMeta) revision {
	number := func(label string) int {
		n, _ := strconv.Atoi(secret.Labels[label])
		return n
	}
	// The helm command copies modifiedAt too, so it may be older than the Secret.
	changed := time.Unix(max(int64(number("modifiedAt")), secret.CreationTimestamp.Unix()), 0)
	return revision{
		secret: secret.Name, number: number("version"), status: common.Status(secret.Labels["status"]),
		changed: changed, mark: secret.Labels[addonsv1.OwnerLabel],
		note: note{
			revision: number(revisionLabel), inputs: secret.Labels[inputsLabel], settings: secret.Labels[settingsLabel],
			operation: remedy(secret.Labels[operationLabel]), attempt: number(attemptLabel),
			interrupted: secret.Labels[interruptedLabel] == "true",
		},
	}
}

// history holds a release's revisions, oldest first.
type history []revision

// latest is empty for a release that does not exist.
func (h history) latest() revision {
	if len(h) == 0 {
		return revision{}
	}
	return h[len(h)-1]
}

// lastGood returns the number of the newest revision that is deployed, or 0.
func (h history) lastGood() int {
	for _, r := range slices.Backward(h) {
		if r.status == common.StatusDeployed {
			return r.number
		}
	}
	return 0
}

// base returns the revision that an upgrade or a rollback builds on: the last good one, or else the latest.
func (h history) base() revision {
	if i := slices.IndexFunc(h, func(r revision) bool { return r.number == h.lastGood() }); i >= 0 {
		return h[i]
	}
	return h.latest()
}

// history reads labels only. Helm's own list fetches every revision's chart, and skips those it cannot decode.
func (r *Release) history(ctx context.Context) (history, error) {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := r.Cluster.Client.List(ctx, secrets, client.InNamespace(r.Namespace), client.MatchingLabels{"owner": "helm", "name": r.Name})
	if err != nil {
		return nil, fmt.Errorf("reading the history of %s: %w", r, err)
	}
	var h history
	for _, secret := range secrets.Items {
		h = append(h, revisionOf(secret.ObjectMeta))
	}
	slices.SortFunc(h, func(a, b revision) int { return a.number - b.number })
	return h, nil
}

// Exists reports whether the cluster has the release, with our mark.
func (r *Release) Exists(ctx context.Context) (bool, error) {
	h, err := r.history(ctx)
	return len(h) > 0 && h.latest().mark == r.Mark, err
}
