package release

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/repository"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
)

// Objects returns what `clusterctl init` would apply: the components with variables filled in and labels added,
// and last the entry in clusterctl's inventory. The environment plays no part.
func (p Provider) Objects(ctx context.Context, variables map[string]string) ([]unstructured.Unstructured, error) {
	return p.ObjectsIn(ctx, "", variables)
}

// ObjectsIn is Objects for another namespace than the components' own.
func (p Provider) ObjectsIn(ctx context.Context, namespace string, variables map[string]string) ([]unstructured.Unstructured, error) {
	reader := config.NewMemoryReader()
	clusterctl, err := config.New(ctx, "", config.InjectReader(reader))
	if err != nil {
		return nil, err
	}
	if err := reader.Init(ctx, ""); err != nil {
		return nil, err
	}
	for name, value := range variables {
		reader.Set(name, value)
	}
	components, err := repository.NewComponents(repository.ComponentsInput{
		Provider:     config.NewProvider(p.Name, "", p.Type),
		ConfigClient: clusterctl,
		Processor:    yamlprocessor.NewSimpleProcessor(),
		RawYaml:      p.Components,
		Options:      repository.ComponentsOptions{Version: p.Version, TargetNamespace: namespace},
	})
	if err != nil {
		return nil, err
	}
	entry := components.InventoryObject()
	inventory, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&entry)
	if err != nil {
		return nil, err
	}
	return append(components.Objs(), unstructured.Unstructured{Object: inventory}), nil
}
