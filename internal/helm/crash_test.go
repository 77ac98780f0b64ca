package helm

import (
	"context"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// dieAt runs do, which is cut off once the server has carried out its nth write. It reports whether there was one.
func (r *rig) dieAt(n int32, do func(context.Context) error) bool {
	ctx, die := context.WithCancel(r.t.Context())
	defer die()
	last := r.writes.Load() + n
	r.afterWrite = func(*http.Request) {
		if r.writes.Load() >= last {
			die()
		}
	}
	_ = do(ctx) // What a dying caller is told does not matter.
	r.afterWrite = nil
	return ctx.Err() != nil
}

func TestAnyWriteCanBeTheLast(t *testing.T) {
	t.Parallel()
	source := demo.With("templates/hook.yaml", hook("post-install"))
	installed := func(r *rig) { r.Expect(r.sync()).To(Succeed()) }
	syncing := func(r *rig) func(context.Context) error { return r.syncIn }
	uninstalling := func(r *rig) func(context.Context) error { return r.Uninstall }
	settlesWith := func(names ...string) func(*rig) {
		return func(r *rig) {
			r.Expect(r.sync()).To(Succeed())
			r.Expect(r.names()).To(ConsistOf(names))
			r.expectIdle(Succeed())
		}
	}
	for _, c := range []struct {
		name, pending string
		before        func(*rig)
		operation     func(*rig) func(context.Context) error
		recover       func(*rig)
	}{
		{"install", "pending-install", func(*rig) {}, syncing, settlesWith("app", "one", "post-install")},
		{"upgrade", "pending-upgrade", func(r *rig) { installed(r); r.values("extra: [two]") }, syncing, settlesWith("app", "two", "post-install")},
		{"rollback", "pending-rollback", func(r *rig) { installed(r); r.values("{extra: [two], invalid: x}") }, syncing, func(r *rig) {
			r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "attempt 2 follows", "Unsupported value"))
			r.Expect(r.names()).To(ConsistOf("app", "one", "post-install"))
			r.Expect(r.configMaps()["app"]).To(HaveKeyWithValue("values", `{"extra":["one"]}`))
			r.Expect(r.revisions()).To(ContainElement(HaveSuffix("deployed")))
		}},
		{"uninstall", "uninstalling", installed, uninstalling, func(r *rig) {
			r.Expect(r.Uninstall(r.t.Context())).To(Succeed())
			r.Expect(append(r.names(), r.revisions()...)).To(ConsistOf("post-install"))
		}},
		{"uninstall of what is wanted again", "uninstalling", installed, uninstalling, settlesWith("app", "one", "post-install")},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var seen []string
			for n, died := int32(1), true; died; n++ {
				r := newRig(t, source)
				r.values("extra: [one]")
				c.before(r)
				died = r.dieAt(n, c.operation(r))
				t.Logf("after write %d: %s", n, strings.Join(r.revisions(), ", "))
				seen = append(seen, r.revisions()...)
				c.recover(r)
			}
			NewWithT(t).Expect(seen).To(ContainElement(HaveSuffix(c.pending)))
		})
	}
}
