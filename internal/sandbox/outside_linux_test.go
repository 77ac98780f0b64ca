package sandbox_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
)

// fetchingScript does what a seed VM begins with, and leaves a daemon behind.
const fetchingScript = `#!/bin/sh -e
gate() { curl -fsS -H "X-ONEGATE-TOKEN: $(cat "$MOUNT_DIR/token.txt")" -H "X-ONEGATE-VMID: $VMID" "$@" "$ONEGATE_ENDPOINT/vm"; }
cd "$HOME"
curl -fsS -O "$PROGRAMS" -O "${PROGRAMS%/*}/checksums.txt"
sha256sum -c checksums.txt
tar -tzf omnebula_*.tar.gz
gate -X PUT -d "FETCHED=all of it"
gate
setsid sh -c 'sleep 600; :' "$HOME/daemon" &
`

func TestTheWorldOutside(t *testing.T) {
	u := newUser(t)
	u.Expect(u.sandbox("up", "--empty")).Error().NotTo(HaveOccurred())

	t.Log("The variables lead to a registry with the images, until a fault.")
	const pull = `curl -fsS --cacert "$OMNEBULA_REGISTRY_CA_FILE" "https://${OMNEBULA_REGISTRY%/*}/v2/omnebula/manager/manifests/v0.1.0"`
	u.Expect(u.shell(pull)).To(ContainSubstring("amd64"))
	u.refused("choose one of capi-operator/cluster-api-operator, cluster-api/cluster-api-controller", "fault", "registry", "lose-image", "typo")
	u.Expect(u.shell("omnebula sandbox fault registry lose-image omnebula/manager;" + pull)).Error().To(MatchError(ContainSubstring("404")))
	u.Expect(u.shell("omnebula sandbox fault registry down;" + pull)).Error().To(MatchError(ContainSubstring("503")))
	u.Expect(u.shell("omnebula sandbox fault clear;" + pull)).To(ContainSubstring("amd64"))

	t.Log("A Linux VM fetches the programs, and reports through OneGate.")
	env, err := u.client().Env(t.Context())
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(u.call(t, "one.vm.allocate", fmt.Sprintf(
		`CPU=1 MEMORY=64 DISK=[IMAGE=%q, IMAGE_UNAME=oneadmin] CONTEXT=[TOKEN=YES, PROGRAMS=%q, START_SCRIPT_BASE64=%q]`,
		env.Variables["OMNEBULA_SEED_VM_IMAGE"], env.Variables["OMNEBULA_SEED_VM_PROGRAMS"], base64.StdEncoding.EncodeToString([]byte(fetchingScript)),
	), false)).To(Succeed())
	output := func() (string, error) {
		text, err := os.ReadFile(filepath.Join(sandbox.Folder(u.dir).Guests(), "0.log"))
		return string(text), err
	}
	u.Eventually(output, 5*time.Minute, 200*time.Millisecond).Should(ContainSubstring("The start script ended"))
	for _, want := range []string{".tar.gz: OK", "/omnebula\n", "/kube-apiserver\n", "/core-components.yaml\n", `"FETCHED":"all of it"`, "status 0"} {
		u.Expect(output()).To(ContainSubstring(want))
	}

	t.Log("Its processes do not outlive even a killed sandbox.")
	u.Eventually(u.processes, time.Minute, 200*time.Millisecond).Should(ContainElement(HaveSuffix("home/daemon")))
	u.Expect(syscall.Kill(u.client().PID(), syscall.SIGKILL)).To(Succeed())
	u.Eventually(u.processes, time.Minute, 200*time.Millisecond).Should(BeEmpty())
}
