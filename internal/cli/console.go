package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/console"
	"github.com/omnebula/omnebula/internal/phrase"
)

func newConsole() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the web console and its JSON API",
		Long: `Serve the web console and its JSON API. The console has no powers of its own.

By default it is local: it listens on loopback, acts with your kubeconfig, and prints a link that signs one browser in.

With --oidc-issuer-url it is shared: users sign in at the issuer, and it calls Kubernetes with their ID tokens. Of the
kubeconfig it then uses only the API server's address and CA.`,
		Example: `  omnebula console
  omnebula console --listen :8443 --url https://console.example.com:8443 --tls-cert-file tls.crt --tls-key-file tls.key \
    --oidc-issuer-url https://dex.example.com --oidc-client-id kubernetes --oidc-client-secret-file secret`,
		Args: cobra.NoArgs,
	}
	flags := addConsoleFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) }
	cmd.AddCommand(&cobra.Command{
		Use:   "openapi",
		Short: "Print the OpenAPI description of the console's API",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			description, err := console.OpenAPI()
			if err != nil {
				return err
			}
			return printf(cmd, "%s\n", description)
		},
	})
	return cmd
}

func (f *consoleFlags) run(cmd *cobra.Command) error {
	if err := f.check(cmd); err != nil {
		return usageError(cmd, err)
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	listener, err := f.listen()
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // Serve has closed it, unless that was never reached.
	options.URL = cmp.Or(f.url, "http://"+listener.Addr().String())
	options.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if f.tokenFile != "" {
		options.APIToken = rand.Text()
	}
	server, err := console.New(cmd.Context(), options)
	if err != nil {
		return err
	}
	if f.shared() {
		options.Log.Info("serving", "url", options.URL, "address", listener.Addr().String(), "kubernetes", options.Kubernetes.Host)
		return server.Serve(cmd.Context(), listener)
	}
	ctx, stop := untilHangup(cmd.Context())
	defer stop()
	if f.tokenFile != "" {
		if err := writeTokenFile(f.tokenFile, options.APIToken); err != nil {
			return fmt.Errorf("--token-file: %w", err)
		}
		defer os.Remove(f.tokenFile) //nolint:errcheck // The token has ended with the console.
	}
	cmd.PrintErrf("The console acts on %s with your credentials. Ctrl-C ends it.\n", phrase.Printable(options.Kubernetes.Host))
	cmd.PrintErrln("Open this link. It works once; press Enter for another.")
	if err := printf(cmd, "%s\n", server.Link()); err != nil {
		return err
	}
	go printLinks(cmd, server)
	return server.Serve(ctx, listener)
}

// untilHangup makes a closed terminal an orderly end: a token file that was left would keep the next console from starting.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) { // As under nohup.
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (f *consoleFlags) listen() (net.Listener, error) {
	if f.certFile == "" {
		return console.Listen(f.address, f.shared())
	}
	// Read for each connection, so that a renewed certificate needs no restart, which would sign everyone out.
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		return &pair, err
	}
	if _, err := certificate(nil); err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	listener, err := console.Listen(f.address, f.shared())
	if err != nil {
		return nil, err
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: certificate, NextProtos: []string{"h2", "http/1.1"}}), nil
}

// printLinks prints a link for each line of input.
func printLinks(cmd *cobra.Command, server *console.Console) {
	// A background job that reads its terminal would be stopped. Ignoring the signal makes the read fail instead.
	signal.Ignore(syscall.SIGTTIN)
	for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
		if printf(cmd, "%s\n", server.Link()) != nil {
			return
		}
	}
}

// writeTokenFile makes a new file, as one that exists may be readable by others, or hold something else.
func writeTokenFile(path, token string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists; remove it if no console is using it", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(token + "\n")
	return errors.Join(err, file.Close())
}
