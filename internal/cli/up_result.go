package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

// withWayOn says what a failed run has left, if it has begun.
func withWayOn(err error, folder statedir.Folder) error {
	if unfinished, _ := up.Unfinished(folder); unfinished {
		return fmt.Errorf("%w\nWhat was made is kept. The same command carries on, and with --abort it removes it", err)
	}
	return err
}

func describeResult(cluster string, result up.Result, now time.Time) string {
	var text strings.Builder
	state, manager := "is up", "manages itself"
	if result.Already {
		state = "was up already"
	}
	if result.Manager != nil {
		manager = "is managed by the seed"
	}
	fmt.Fprintf(&text, "Cluster %s %s, and %s.\n", cluster, state, manager)
	if result.Manager != nil {
		fmt.Fprintf(&text, "Seed: %s\nThe same command without --no-pivot moves the objects into the cluster.\n", result.Manager)
	}
	fmt.Fprintf(&text, "Kubeconfig: %s\n", result.Kubeconfig)
	if !result.Expires.IsZero() {
		fmt.Fprintf(&text, "Its token lasts until %s (%s). The same command renews it, also after that.\n",
			result.Expires.UTC().Format("2006-01-02 15:04 MST"), strings.TrimSuffix(result.Expires.Sub(now).Round(time.Minute).String(), "0s"))
	}
	return text.String()
}
