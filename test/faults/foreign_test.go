package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/google/uuid"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"

	"github.com/omnebula/omnebula/internal/omnitemplate"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const (
	foreignName = "foreign"
	// foreignMark is that of another management cluster's object.
	foreignMark       = "omnebula/v1/0123456789abcdef0123456789abcdef"
	siteAdministrator = "site-administrator"
)

// addForeignThings puts things of others where the providers' credentials reach them.
func (c *cluster) addForeignThings() {
	ctx := c.run.ctx
	other, patch := omnitest.NewCluster(foreignName), omnitest.NewPatch(foreignName, foreignName, "machine: {}")
	c.run.must(c.omni.State().Create(ctx, other))
	c.run.must(c.omni.State().Create(ctx, patch))

	// The host is in the workers' class.
	host := uuid.NewString()
	c.addHost(host, map[string]string{roleLabel: omnisim.Worker, omnitemplate.OwnerLabel: foreignMark})
	labels, err := safe.StateUpdateWithConflicts(ctx, c.omni.State(), omnires.NewMachineLabels(host).Metadata(), func(labels *omnires.MachineLabels) error {
		labels.Metadata().Annotations().Set(omnitemplate.ReservedForAnnotation, foreignName)
		return nil
	})
	c.run.must(err)
	c.run.await("the hosts to register", func() error { return differs("Links", len(c.inventory().Links), len(c.hosts)) })
	for _, pointer := range []*resource.Metadata{
		other.Metadata(), patch.Metadata(), labels.Metadata(), siderolink.NewLink(host, nil).Metadata(),
		new(resource.NewMetadata(other.Metadata().Namespace(), omnires.MachineSetNodeType, host, resource.VersionUndefined)),
	} {
		c.foreign = append(c.foreign, func() string { return c.describeInOmni(pointer) })
	}
	if c.site != nil {
		c.addForeignNode()
	}
	for _, describe := range c.foreign {
		c.foreignBefore = append(c.foreignBefore, describe())
	}
}

func (c *cluster) describeInOmni(pointer *resource.Metadata) string {
	res, err := c.omni.State().Get(context.Background(), pointer)
	if err != nil {
		return fmt.Sprint(pointer.Type(), " absent")
	}
	text := fmt.Sprint(pointer.Type(), " ", res.Metadata().Phase(), res.Metadata().Labels().Raw(), res.Metadata().Annotations().Raw())
	if pointer.Type() != siderolink.LinkType { // Omni itself writes a Link's spec.
		text += fmt.Sprint(res.Spec())
	}
	return text
}

// addForeignVM makes one as the providers' own user.
func (c *cluster) addForeignVM(endpoint, auth string) {
	rpc := goca.NewClient(goca.OneConfig{Endpoint: endpoint, Token: auth}, &http.Client{})
	response, err := rpc.CallContext(c.run.ctx, "one.vm.allocate", fmt.Sprintf("NAME=%q\nCPU=1\nMEMORY=128\nLABELS=%q", foreignName, foreignMark), true)
	c.run.must(err)
	c.foreign = append(c.foreign, func() string {
		vm, _ := c.one.VM(response.BodyInt())
		return fmt.Sprintf("%+v", vm)
	})
}

// addForeignNode has the first node run for someone who has claimed it.
func (c *cluster) addForeignNode() {
	xname := c.site.Hosts()[0].Xname
	c.site.SetPower(xname, true)
	claim := fmt.Sprintf(`{"label": "omnebula-v1-%s", "description": %q, "exclusiveGroup": "omnebula", "members": {"ids": [%[1]q]}}`, xname, foreignName)
	req, err := http.NewRequestWithContext(c.run.ctx, http.MethodPost, c.site.URL()+chamisim.SMDPath+"/groups", strings.NewReader(claim))
	c.run.must(err)
	req.Header = http.Header{"Authorization": {"Bearer " + c.site.Token()}, "User-Agent": {siteAdministrator}}
	response, err := c.site.Client().Do(req)
	c.run.must(err)
	c.run.must(response.Body.Close())
	c.run.must(differs("the status of the foreign claim", response.StatusCode, http.StatusCreated))
	c.foreign = append(c.foreign, func() string {
		groups := slices.DeleteFunc(c.site.Groups(), func(g chamisim.Group) bool { return g.Label != chamisim.ComputeGroup && g.Description != foreignName })
		entries := slices.DeleteFunc(c.site.BootEntries(), func(e chamisim.BootEntry) bool { return e.Kernel != chamisim.SiteKernel })
		return fmt.Sprint(c.site.Events(xname), groups, entries)
	})
}

func (c *cluster) foreignUnchanged() error {
	for i, describe := range c.foreign {
		if now := describe(); now != c.foreignBefore[i] {
			return fmt.Errorf("something foreign has changed from %s to %s", c.foreignBefore[i], now)
		}
	}
	return nil
}

func differs[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: %v, not %v", what, got, want)
	}
	return nil
}
