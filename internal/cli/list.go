package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/kube"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/record"
)

type listFlags struct {
	target                     kube.Target
	namespace, format          string
	allNamespaces, openNebula  bool
	endpoint, authFile, caFile string
	timeout                    time.Duration
}

// listedCluster is an item of `list -o json`.
type listedCluster struct {
	record.Record
	// Document is absent for a cluster of a management cluster.
	Document *listedDocument `json:"document,omitempty"`
}

type listedDocument struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
	// Unreadable says why the rest of the item is empty.
	Unreadable string `json:"unreadable,omitempty"`
}

func newList() *cobra.Command {
	var flags listFlags
	cmd := &cobra.Command{
		Use:   "list [--opennebula]",
		Short: "List the clusters of a management cluster, or those that OpenNebula has a record of",
		Long: `List the Clusters of a management cluster.

With --opennebula, list the records that the OpenNebula user may see, of every namespace. That needs no management
cluster, so it also finds clusters that manage themselves and those that were orphaned.`,
		Example: "  omnebula list -A\n  omnebula list --opennebula -o wide",
		Aliases: []string{"ls"},
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	cmd.Flags().StringVar(&flags.target.Kubeconfig, "kubeconfig", "", "the management cluster's kubeconfig (default: as kubectl)")
	cmd.Flags().StringVar(&flags.target.Context, "context", "", "the kubeconfig's context")
	cmd.Flags().StringVarP(&flags.namespace, "namespace", "n", "", "only the clusters of this namespace")
	cmd.Flags().BoolVarP(&flags.allNamespaces, "all-namespaces", "A", false, "the clusters of every namespace")
	cmd.Flags().BoolVar(&flags.openNebula, "opennebula", false, "ask OpenNebula, and no management cluster")
	cmd.Flags().StringVar(&flags.endpoint, "one-xmlrpc", "", "OpenNebula's endpoint ($ONE_XMLRPC)")
	cmd.Flags().StringVar(&flags.authFile, "one-auth-file", "", "a `file` that holds user:password or user:token ($ONE_AUTH)")
	cmd.Flags().StringVar(&flags.caFile, "one-ca-file", "", "a `file` that holds OpenNebula's private CA ($ONE_CA_BASE64)")
	cmd.Flags().StringVarP(&flags.format, "output", "o", "text", "text, wide, json or yaml")
	cmd.Flags().DurationVar(&flags.timeout, "timeout", managementClusterTimeout, "how long to wait for answers")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(listFormats, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (f *listFlags) run(cmd *cobra.Command) error {
	read := f.readClusters
	switch {
	case !slices.Contains(listFormats, f.format):
		return usageError(cmd, errors.New("--output: choose text, wide, json or yaml"))
	case f.timeout <= 0:
		return usageError(cmd, errors.New("--timeout must be positive"))
	case f.openNebula && f.target != kube.Target{}:
		return usageError(cmd, errors.New("ask either OpenNebula (--opennebula) or a management cluster (--kubeconfig, --context)"))
	case !f.openNebula && f.endpoint+f.authFile+f.caFile != "":
		return usageError(cmd, errors.New("the --one-... flags need --opennebula"))
	case f.openNebula:
		read = f.readRecords
	}
	if f.allNamespaces {
		f.namespace = ""
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	clusters, place, err := read(ctx)
	if err != nil {
		return err
	}
	slices.SortStableFunc(clusters, func(a, b listedCluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return printClusters(cmd, clusters, f.format, place)
}

func (f *listFlags) readClusters(ctx context.Context) (clusters []listedCluster, place string, err error) {
	config, err := f.target.RESTConfig()
	if err != nil {
		return nil, "", fmt.Errorf("%w; name a management cluster with --kubeconfig, or ask OpenNebula with --opennebula", err)
	}
	namespace, place := f.namespace, "any namespace"
	if !f.allNamespaces {
		if namespace, err = f.target.Namespace(); err != nil {
			return nil, "", err
		}
		namespace = cmp.Or(f.namespace, namespace)
		place = "namespace " + namespace
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), controlplanev1.AddToScheme(scheme), infrav1.AddToScheme(scheme)); err != nil {
		return nil, "", err
	}
	config.Timeout = f.timeout
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, "", err
	}
	observations, err := record.ObserveAll(ctx, c, namespace)
	if meta.IsNoMatchError(err) {
		return nil, "", fmt.Errorf("%s is no management cluster: it lacks Cluster API %s", f.target, clusterv1.GroupVersion.Version)
	}
	for _, o := range observations {
		clusters = append(clusters, listedCluster{Record: record.Record{
			FormatVersion: record.FormatVersion, Summary: o.Summarize(""), Created: o.Cluster.CreationTimestamp.UTC(),
		}})
	}
	return clusters, place, err
}

func (f *listFlags) readRecords(ctx context.Context) (clusters []listedCluster, place string, err error) {
	settings, err := f.openNebulaSettings()
	if err != nil {
		return nil, "", err
	}
	documents, err := one.VisibleDocuments(ctx, settings, record.DocumentType)
	if err != nil {
		return nil, "", fmt.Errorf("cannot list OpenNebula's documents: %s", record.Printable(err.Error()))
	}
	for _, document := range documents {
		listed := listedCluster{Document: &listedDocument{ID: document.ID, Name: record.Printable(document.Name), Owner: record.Printable(document.Owner)}}
		if listed.Record, err = record.Decode(document.Body()); err != nil {
			listed.Document.Unreadable = err.Error()
		}
		if err != nil || f.namespace == "" || f.namespace == listed.Namespace {
			clusters = append(clusters, listed)
		}
	}
	return clusters, "the records that this OpenNebula user may see", nil
}

func (f *listFlags) openNebulaSettings() (settings connection.Settings, err error) {
	settings.Endpoint = connection.CleanText(cmp.Or(f.endpoint, os.Getenv("ONE_XMLRPC")))
	if f.authFile != "" {
		settings.Credential, err = readValueFile(f.authFile)
	} else if settings.Credential, err = oneAuthFromEnvironment(); err != nil {
		err = fmt.Errorf("%s: %w", oneAuthVariable, err)
	}
	ca := os.Getenv("ONE_CA_BASE64")
	if f.caFile != "" && err == nil {
		ca, err = readValueFile(f.caFile)
	}
	switch {
	case err != nil:
		return settings, err
	case !httpURL.MatchString(settings.Endpoint):
		return settings, errors.New("set ONE_XMLRPC or --one-xmlrpc to OpenNebula's endpoint, such as https://one.example.com/RPC2")
	case !userAndPassword.MatchString(settings.Credential):
		return settings, errors.New("give one line of the form user:password in ONE_AUTH or --one-auth-file")
	}
	if settings.CA, err = connection.ParseCA(ca); err != nil {
		return settings, fmt.Errorf("the CA is unusable: %w", err)
	}
	return settings, nil
}

// The client checks both too, but in the words of a connection's fields.
var (
	httpURL         = regexp.MustCompile(`^(?i:https?)://.`)
	userAndPassword = regexp.MustCompile(`^[^:\n]+:.+$`)
)
