// Package providers is the manager's main function, which the CLI has too.
package providers

import (
	"fmt"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/addons"
	"github.com/omnebula/omnebula/bootstrap"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/infrastructure"
	"github.com/omnebula/omnebula/internal/manager"
)

// Main runs the provider that the command line names, and exits if it fails.
func Main() {
	err := manager.Run(ctrl.SetupSignalHandler(), os.Args[1:], map[string]manager.Provider{
		"infrastructure": {AddToScheme: infrastructure.AddToScheme, Setup: infrastructure.Setup},
		"bootstrap":      {AddToScheme: bootstrap.AddToScheme, Setup: bootstrap.Setup},
		"control-plane":  {AddToScheme: controlplane.AddToScheme, Setup: controlplane.Setup},
		"addon":          {AddToScheme: addons.AddToScheme, Setup: addons.Setup},
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}
