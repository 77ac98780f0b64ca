package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/record"
)

// recordFlags are those of `list --opennebula`.
type recordFlags struct {
	chosen                     bool
	endpoint, authFile, caFile string
}

// listedRecord is an item of `list --opennebula -o json`.
type listedRecord struct {
	record.Record
	Document listedDocument `json:"document"`
}

type listedDocument struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
	// Unreadable says why the rest of the item is empty.
	Unreadable string `json:"unreadable,omitempty"`
}

func addRecordFlags(cmd *cobra.Command) *recordFlags {
	f := &recordFlags{}
	cmd.Flags().BoolVar(&f.chosen, "opennebula", false, "ask OpenNebula, and no management cluster")
	cmd.Flags().StringVar(&f.endpoint, "one-xmlrpc", "", "OpenNebula's endpoint ($ONE_XMLRPC)")
	cmd.Flags().StringVar(&f.authFile, "one-auth-file", "", "a `file` that holds user:password or user:token ($ONE_AUTH)")
	cmd.Flags().StringVar(&f.caFile, "one-ca-file", "", "a `file` that holds OpenNebula's private CA ($ONE_CA_BASE64)")
	return f
}

// read returns the records of a namespace, or of all if that is "", and every document that is unreadable.
func (f *recordFlags) read(ctx context.Context, namespace string) (records []listedRecord, err error) {
	settings, err := f.settings()
	if err != nil {
		return nil, err
	}
	documents, err := one.VisibleDocuments(ctx, settings, record.DocumentType)
	if err != nil {
		return nil, fmt.Errorf("cannot list OpenNebula's documents: %s", record.Printable(err.Error()))
	}
	for _, document := range documents {
		listed := listedRecord{Document: listedDocument{ID: document.ID, Name: record.Printable(document.Name), Owner: record.Printable(document.Owner)}}
		if listed.Record, err = record.Decode(document.Body()); err != nil {
			listed.Document.Unreadable = err.Error()
		}
		if err != nil || namespace == "" || namespace == listed.Namespace {
			records = append(records, listed)
		}
	}
	slices.SortStableFunc(records, func(a, b listedRecord) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return records, nil
}

func (f *recordFlags) settings() (settings connection.Settings, err error) {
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
