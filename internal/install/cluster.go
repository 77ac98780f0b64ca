package install

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
)

const (
	fieldOwner      = "omnebula-install"
	pollInterval    = 200 * time.Millisecond
	callTimeout     = time.Minute
	parallelApplies = 8

	kindMutatingWebhook   = "MutatingWebhookConfiguration"
	kindValidatingWebhook = "ValidatingWebhookConfiguration"
)

// cluster is a connection to the cluster that is read, or installed into.
type cluster struct {
	client.Client
	config  *rest.Config
	waiting func(string)
}

func connect(target kube.Target, waiting func(string)) (cluster, error) {
	config, err := target.RESTConfig()
	if err != nil {
		return cluster{}, err
	}
	config.Timeout = callTimeout
	c, err := client.New(config, client.Options{Scheme: scheme})
	return cluster{Client: client.WithFieldOwner(c, fieldOwner), config: config, waiting: orSilent(waiting)}, err
}

func orSilent(waiting func(string)) func(string) {
	if waiting == nil {
		return func(string) {}
	}
	return waiting
}

// isFinal tells a refusal from what passes by itself: a server or webhook that is starting, a kind that is not yet served.
func isFinal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsUnauthorized(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// await repeats check until it passes, and reports each new cause for which it does not.
func (c cluster) await(ctx context.Context, what string, check func(context.Context) error) error {
	c.waiting(what)
	var reported string
	err := retry(ctx, func(ctx context.Context) error {
		err := check(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if cause, _, _ := strings.Cut(err.Error(), "\n"); cause != reported {
			reported = cause
			c.waiting(what + ": " + cause)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

// retry repeats attempt until it passes or is refused. If the context ends first, the error names the last cause.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	var cause error
	for {
		err := attempt(ctx)
		if err == nil || isFinal(err) {
			return err
		}
		if ctx.Err() == nil {
			cause = err
		}
		select {
		case <-ctx.Done():
			return errors.Join(cause, context.Cause(ctx))
		case <-time.After(pollInterval):
		}
	}
}
