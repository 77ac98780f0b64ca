package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/shellword"
)

// completionLimit keeps a management cluster that does not answer from freezing the shell.
const completionLimit = 5 * time.Second

// completion is what the shell asks about.
type completion struct {
	*session
	// subject is the command's first argument, if that is there yet.
	subject subject
	typed   string
}

type candidate struct{ value, description string }

// completing turns a source of candidates into a completion. If the source fails there are none.
func (f *targetFlags) completing(source func(context.Context, completion) ([]candidate, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offered []cobra.Completion, directive cobra.ShellCompDirective) {
		directive = cobra.ShellCompDirectiveNoFileComp
		s, err := f.connect()
		if err != nil {
			return nil, directive
		}
		c := completion{session: s, typed: typed}
		if len(args) > 0 {
			c.subject.cluster, c.subject.group, _ = strings.Cut(args[0], "/")
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
		defer cancel()
		candidates, _ := source(ctx, c)
		for _, candidate := range candidates {
			// Some shells expand what they are offered, and others choose these names.
			if !strings.HasPrefix(candidate.value, typed) || !shellword.IsPlain(strings.ReplaceAll(candidate.value, " ", "_")) {
				continue
			}
			if strings.HasSuffix(candidate.value, "/") || strings.HasSuffix(candidate.value, "=") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
			offered = append(offered, joinPresent("\t", candidate.value, phrase.Printable(candidate.description)))
		}
		return offered, directive
	}
}

func candidatesOf(values []string) (candidates []candidate) {
	for _, value := range values {
		candidates = append(candidates, candidate{value: value})
	}
	return candidates
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func (f *targetFlags) completeSubject(form subjectForm) cobra.CompletionFunc {
	return firstArgument(f.completing(func(ctx context.Context, c completion) ([]candidate, error) {
		if cluster, _, hasGroup := strings.Cut(c.typed, "/"); hasGroup && form != aCluster {
			return c.groupsOf(ctx, cluster, cluster+"/")
		}
		return c.clusters(ctx, when(form == aGroup, "/"))
	}))
}

func (f *targetFlags) completeNewGroup() cobra.CompletionFunc {
	return firstArgument(f.completing(func(ctx context.Context, c completion) ([]candidate, error) { return c.clusters(ctx, "/") }))
}

func (c completion) clusters(ctx context.Context, suffix string) (candidates []candidate, _ error) {
	clusters, err := c.List(ctx, c.namespace)
	for _, cluster := range clusters {
		candidates = append(candidates, candidate{cluster.Name + suffix, string(cluster.State)})
	}
	return candidates, err
}

func (c completion) groupsOf(ctx context.Context, cluster, prefix string) (candidates []candidate, _ error) {
	groups, err := c.groups(ctx, cluster)
	for _, group := range groups {
		candidates = append(candidates, candidate{prefix + group.Name, group.Flavour})
	}
	return candidates, err
}

func completeNamespaces(ctx context.Context, c completion) ([]candidate, error) {
	own, err := c.flags.Namespace()
	if err != nil {
		return nil, err
	}
	namespaces, err := c.Namespaces(ctx, own)
	return candidatesOf(namespaces.Items), err
}
