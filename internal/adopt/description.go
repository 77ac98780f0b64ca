package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/template"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// Description is a cluster as the files that have managed it so far describe it.
type Description struct {
	// Cluster is the cluster's name in Omni.
	Cluster string

	resources    omni.Cache
	all          []resource.Resource
	deletePolicy controlplanev1.DeletePolicy
	syncInterval *metav1.Duration
}

// Describe reads an Omni cluster template, or manifests of omni-cluster-operator. The cluster may be "" if they
// hold only one. Files that they name are read from below the folder, and from nowhere else.
func Describe(documents []manifest.Document, cluster, folder string) (*Description, error) {
	description := &Description{}
	texts, err := templateTexts(documents, cluster, description)
	if err != nil {
		return nil, err
	}
	if description.all, err = translate(strings.Join(texts, "\n---\n"), folder); err != nil {
		return nil, err
	}
	for _, res := range description.all {
		description.resources.Put(res)
		if res.Metadata().Type() == omnires.ClusterType {
			description.Cluster = res.Metadata().ID()
		}
		if found, ok := res.(*omnires.MachineSet); ok && omnires.GetMachineAllocation(found) != nil {
			err = errors.Join(err, fmt.Errorf(classRefusal, res.Metadata().ID(), omnires.GetMachineAllocation(found).GetName()))
		}
	}
	if cluster != "" && cluster != description.Cluster {
		return nil, fmt.Errorf("the files describe cluster %s, not %s", description.Cluster, cluster)
	}
	return description, err
}

var templateKinds = []string{"Cluster", "ControlPlane", "Workers", "Machine"}

func templateTexts(documents []manifest.Document, cluster string, into *Description) ([]string, error) {
	if slices.ContainsFunc(documents, isOperators) {
		return operatorTexts(documents, cluster, into)
	}
	if len(documents) == 0 {
		return nil, errors.New("the files hold no documents")
	}
	var texts []string
	for _, document := range documents {
		if document.APIVersion != "" || !slices.Contains(templateKinds, document.Kind) {
			return nil, manifest.Problems{document.Position.Errorf("this is neither part of an Omni cluster template nor a manifest of omni-cluster-operator")}.Err()
		}
		text := strings.TrimPrefix(document.Text(), "---")
		if _, err := template.Load(strings.NewReader(text)); err != nil {
			return nil, manifest.Problems{document.Position.Errorf("%v", oneLine(err))}.Err()
		}
		if err := misspellings(document, "", document.JSON).Err(); err != nil {
			return nil, err
		}
		texts = append(texts, strings.TrimSuffix(text, "\n"))
	}
	return texts, nil
}

// inFolder is a reader from whose name Omni's library takes the folder that paths are relative to.
type inFolder struct {
	*strings.Reader
	folder string
}

func (r inFolder) Name() string { return filepath.Join(r.folder, "template") }

func translate(text, folder string) ([]resource.Resource, error) {
	if err := omni.InitCompression(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // It was only read.
	loaded, err := template.Load(inFolder{strings.NewReader(text + "\n"), folder}, template.WithRoot(root))
	if err == nil {
		err = loaded.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the template, whose files are read only below %s, is invalid: %w", folder, oneLine(err))
	}
	return loaded.Translate()
}

func oneLine(err error) error { return errors.New(strings.Join(strings.Fields(err.Error()), " ")) }

func (d *Description) names(res resource.Resource) bool {
	return d.resources.Get(res.Metadata().Type(), res.Metadata().ID()) != nil
}

// compareDescription refuses files that are ahead of Omni or behind it: either would lose what their author meant.
func (p *planner) compareDescription() {
	if p.Description == nil {
		return
	}
	const remedy = "sync the files first, or adopt the live cluster without them"
	for _, described := range p.Description.all {
		switch live := p.Found.Omni.Get(described.Metadata().Type(), described.Metadata().ID()); {
		case live == nil:
			p.refuse("%s is in the files and not in Omni; %s", omnitemplate.Describe(described), remedy)
		case scopeOf(live) != scopeOf(described) || label(live, omnires.LabelMachineSet) != label(described, omnires.LabelMachineSet) ||
			!omnitemplate.SameEffect(described, live) && !samePlainText(described, live):
			p.refuse("%s is not in Omni as it is in the files; %s", omnitemplate.Describe(described), remedy)
		}
	}
	for _, live := range slices.Concat(p.users(omnires.MachineSetType), p.users(omnires.MachineSetNodeType)) {
		if !p.Description.names(live) {
			p.refuse("%s is in Omni and not in the files; %s", omnitemplate.Describe(live), remedy)
		}
	}
}

// samePlainText overlooks what editors and checkouts do to a file. Omni's copy is the one that is adopted.
func samePlainText(a, b resource.Resource) bool {
	plain := func(res resource.Resource) string {
		var text []byte
		switch res := res.(type) {
		case *omnires.ConfigPatch:
			text, _ = omnitemplate.TextOf(res.TypedSpec().Value) // No text equals no other.
		case *omnires.KubernetesManifestGroup:
			text, _ = omnitemplate.TextOf(res.TypedSpec().Value)
			text = fmt.Appendf(bytes.TrimSpace(text), "\n%s", res.TypedSpec().Value.GetMode())
		case *omnires.KubernetesHealthCheck:
			text = fmt.Appendf(nil, "%s\n%s", strings.TrimSpace(res.TypedSpec().Value.GetJob()), res.TypedSpec().Value.GetInterval().AsDuration())
		}
		return connection.CleanText(strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
	return plain(a) != "" && plain(a) == plain(b)
}
