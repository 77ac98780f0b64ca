package up

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// withoutUsed leaves out what another cluster of the namespace has come to refer to, such as a connection.
func (w *workflow) withoutUsed(ctx context.Context, made []reference) ([]reference, error) {
	clusters := &clusterv1.ClusterList{}
	if err := w.seedClient.List(ctx, clusters, client.InNamespace(w.journal.Namespace)); err != nil {
		return nil, err
	}
	users, err := w.addonsInUse(ctx, made, clusters.Items)
	if err != nil {
		return nil, err
	}
	made = slices.DeleteFunc(made, func(ref reference) bool { return slices.Contains(users, ref) })
	if len(clusters.Items) > 0 {
		all, err := inventory(ctx, w.seed, w.seedClient, w.journal.Namespace, func(r reference) bool { return inClusterAPI(r.group()) })
		if err != nil {
			return nil, err
		}
		users = append(users, slices.DeleteFunc(all, w.made)...)
	}
	for i := 0; i < len(users); i++ {
		user, err := users[i].find(ctx, w.seedClient)
		if err != nil {
			return nil, err
		}
		if user == nil || user.GetDeletionTimestamp() != nil {
			continue
		}
		made = slices.DeleteFunc(made, func(ref reference) bool {
			used := refersTo(user.Object["spec"], "", ref)
			if used {
				users = append(users, ref)
				w.reporter.Note(fmt.Sprintf("%s is kept, since %s refers to it.", ref, users[i]))
			}
			return used
		})
	}
	return made, nil
}

// refersTo looks for the object's name in the references of a spec, or of the named field within one.
func refersTo(value any, field string, ref reference) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return refersTo(item, field, ref) })
	case map[string]any:
		if (strings.HasSuffix(field, "Ref") || field == "valuesFrom") && value["name"] == ref.Name {
			if kind, given := value["kind"].(string); given {
				return kind == ref.Kind
			}
			// A reference without a kind has it in its name: secretRef, configMapKeyRef, connectionRef.
			return slices.ContainsFunc([]string{"secret", "configmap", "connection", "class"}, func(word string) bool {
				return strings.Contains(strings.ToLower(field), word) && strings.HasSuffix(strings.ToLower(ref.Kind), word)
			})
		}
		for name, inner := range value {
			if refersTo(inner, name, ref) {
				return true
			}
		}
	}
	return false
}
