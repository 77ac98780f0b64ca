package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/connection"
)

const maxCredentialSize = 1 << 20

type accessFlags struct {
	caFile    string
	plainHTTP bool
}

func addAccessFlags(cmd *cobra.Command) *accessFlags {
	var f accessFlags
	cmd.Flags().StringVar(&f.caFile, "ca-file", "", "also trust the CA certificates in this PEM `FILE`")
	cmd.Flags().BoolVar(&f.plainHTTP, "plain-http", false, "for a server that has no TLS")
	return &f
}

func (f *accessFlags) load() (bundle.Access, error) {
	access := bundle.Access{PlainHTTP: f.plainHTTP}
	if f.caFile == "" {
		return access, nil
	}
	file, err := os.Open(f.caFile)
	if err != nil {
		return access, err
	}
	defer func() { _ = file.Close() }()
	text, err := readCredential(file)
	if err == nil {
		access.CA, err = connection.ParseCA(text)
	}
	if err != nil {
		return access, fmt.Errorf("reading the CA file %s: %w", f.caFile, err)
	}
	return access, nil
}

// readCredential takes UTF-16 too, which is what PowerShell writes.
func readCredential(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxCredentialSize+1))
	if len(data) > maxCredentialSize {
		return "", fmt.Errorf("it is larger than %s", bundle.Size(maxCredentialSize))
	}
	return string(data), err
}

type pushFlags struct {
	*accessFlags
	username      string
	passwordStdin bool
	overwrite     bool
}

func addPushFlags(cmd *cobra.Command) *pushFlags {
	f := pushFlags{accessFlags: addAccessFlags(cmd)}
	cmd.Flags().StringVarP(&f.username, "username", "u", "", "log in as this `USER` (default from Docker's or Podman's configuration)")
	cmd.Flags().BoolVar(&f.passwordStdin, "password-stdin", false, "read that user's password from standard input")
	cmd.Flags().BoolVar(&f.overwrite, "overwrite", false, "move tags that name other content")
	return &f
}

func (f *pushFlags) load(cmd *cobra.Command, registry string) (bundle.PushOptions, error) {
	options := bundle.PushOptions{Overwrite: f.overwrite, Log: cmd.ErrOrStderr()}
	access, err := f.accessFlags.load()
	if err != nil {
		return options, err
	}
	if access.Login, err = f.login(cmd.InOrStdin()); err != nil {
		return options, err
	}
	options.Target, err = bundle.ParseTarget(registry, access)
	return options, err
}

// login returns nil if the flags name no user.
func (f *pushFlags) login(stdin io.Reader) (*authn.Basic, error) {
	if (f.username != "") != f.passwordStdin {
		return nil, errors.New("--username and --password-stdin go together")
	}
	if f.username == "" {
		return nil, nil
	}
	password, err := readCredential(stdin)
	if err != nil {
		return nil, fmt.Errorf("reading the password: %w", err)
	}
	if password = strings.TrimRight(password, "\r\n"); password == "" {
		return nil, errors.New("standard input holds no password")
	}
	return &authn.Basic{Username: f.username, Password: password}, nil
}
