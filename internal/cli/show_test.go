package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

func TestShowLeadsFromTheStateToTheNextStep(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.ScalingFailed)
	cluster, text := decoded[clusterstate.Detail](s, "show web"), s.output("show web")
	s.Expect(text).To(MatchRegexp(`^Cluster +web\nState +SCALING_FAILURE\nBlocker +.*quota.*\n.*QuotaExceeded.*\nNext +omnebula recover web --dry-run -n `))
	first := cluster.Machines[0]
	s.Expect(text).To(MatchRegexp(`%s +control-plane +Ready .* %d +%s `, first.Name, *first.VMID, first.OmniID))
	s.Expect(text).To(MatchRegexp(`\n  apps +RUNNING +2/2 +small +v1.34.3\n`))

	s.Expect(s.output("show web/apps")).To(And(MatchRegexp(`^Group +web/apps\nState +RUNNING\n\n`), Not(ContainSubstring(first.Name))))
	s.Expect(decoded[struct{ Machines []clusterstate.Machine }](s, "show web/apps").Machines).To(And(HaveLen(2), HaveEach(HaveField("Group", "apps"))))
}

func TestListsOfClustersAndGroups(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	lifecycletest.Add(t, env, s.namespace, lifecycletest.Cluster{Name: "db", Stage: lifecycletest.Failing})
	s.Expect(s.output("list")).To(MatchRegexp(`^NAME +STATE .*\ndb +PROVISIONING_FAILURE .*\nweb +RUNNING +v1.34.3 +standalone +1/1 +3/3 +\w+\n$`))
	s.Expect(s.output("list clusters -A -o wide")).To(MatchRegexp(`\n%s +db .* QuotaExceeded: `, s.namespace))
	s.Expect(s.output("list nodegroups -A")).To(MatchRegexp(`\n%s +web +gpu +RUNNING +1/1 +large `, s.namespace))

	type groups struct{ Items []lifecycle.ClusterGroup }
	all, ofWeb := decoded[groups](s, "list nodegroups").Items, decoded[groups](s, "list nodegroups web").Items
	s.Expect(ofWeb).To(HaveLen(3))
	s.Expect(all).To(HaveLen(4))
	s.Expect(all[1:]).To(Equal(ofWeb))
}

func TestADescriptionStaysText(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	s.output("set description web", "The shop, 100%s <b>up</b>\nAsk Kim")
	s.Expect(s.output("show web")).To(ContainSubstring("Description   The shop, 100%s <b>up</b>\n              Ask Kim\n"))
	s.Expect(s.output("list")).To(HaveSuffix("The shop, 100%s <b>up</b>\n"))
	s.output("set description web", "")
	s.Expect(s.output("show web")).NotTo(ContainSubstring("Description"))

	const steering = "a\x1b[2J\u009b2J\r\a\u202eb"
	cluster := s.web()
	cluster.Annotations = map[string]string{clusterstate.DescriptionAnnotation: steering}
	s.Expect(env.Client.Update(t.Context(), cluster)).To(Succeed())
	for _, args := range [][]string{
		{"show web"}, {"show web -o json"}, {"show web -o yaml"}, {"list -o wide"}, {"scale web/gpu --count 2 --dry-run"},
		{"scale web/gpu --count 2 --dry-run -o json"}, {"show", steering}, {"show", "web/" + steering}, {"show web", "--" + steering},
		{"set description web --dry-run", steering}, {"show web", "--context=" + steering},
	} {
		result := s.run(args[0], args[1:]...)
		s.Expect(result.Stdout+result.Stderr).NotTo(MatchRegexp("[\x1b\u009b\r\a\u202e]"), "%q", args)
	}
}

func TestAKubeconfigIsSavedPrivatelyAndReplacesNothingUnasked(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	printed, folder := s.output("kubeconfig web"), t.TempDir()
	s.Expect(printed).To(ContainSubstring("current-context"))
	fresh, taken, link := filepath.Join(folder, "fresh"), filepath.Join(folder, "taken"), filepath.Join(folder, "link")
	s.Expect(os.WriteFile(taken, []byte("mine"), 0o644)).To(Succeed())
	s.Expect(os.Symlink(taken, link)).To(Succeed())

	s.Expect(s.run("kubeconfig web", "--file="+taken)).To(failWith(1, "--force"))
	s.Expect(s.run("kubeconfig web --force", "--file="+link)).To(failWith(1, "not a plain file"))
	s.Expect(s.run("kubeconfig absent --force", "--file="+taken)).To(failWith(1, "no cluster"))
	s.Expect(os.ReadFile(taken)).To(BeEquivalentTo("mine"))
	for _, path := range []string{fresh, taken} {
		s.Expect(s.output("kubeconfig web --force", "--file="+path)).To(BeEmpty())
		s.Expect(os.ReadFile(path)).To(BeEquivalentTo(printed))
		s.Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o600)))
	}
	s.Expect(s.output("talosconfig web --identity kim@example.com")).To(And(ContainSubstring("identity: kim@example.com"), ContainSubstring(lifecycletest.OmniEndpoint)))
}

func TestTheShellCompletesWhatTheClusterOffers(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	for line, want := range map[string]string{
		"show|":                        "web",
		"show|web/g":                   "web/gpu",
		"scale|w":                      "web/",
		"scale|web/":                   "web/control-plane web/apps web/gpu",
		"show web|":                    "",
		"create nodegroup|":            "web/",
		"create cluster|":              "",
		"create cluster new|--family=": "general openchami registered",
		"create cluster new --set a=b|--flavour=":         "standalone ha",
		"create cluster new|--kubernetes=v1.35":           "v1.35.0",
		"create cluster new|--public-network=p":           "private public",
		"create cluster new --family registered|--set=ma": "machineClass=",
		"create nodegroup web/big|--flavour=":             "small medium large",
		"scale web/control-plane|--flavour=":              "standalone ha",
		"scale absent/gpu|--flavour=":                     "",
		"upgrade web|--kubernetes=":                       "v1.35.0",
		"upgrade web|--hold=":                             "apps gpu",
		fmt.Sprintf("list|--namespace=%s", s.namespace):   s.namespace,
	} {
		words, typed, _ := strings.Cut(line, "|")
		var offered []string
		for row := range strings.Lines(s.output("__completeNoDesc "+words, typed)) {
			if !strings.HasPrefix(row, ":") {
				offered = append(offered, strings.TrimSpace(row))
			}
		}
		s.Expect(strings.Join(offered, " ")).To(Equal(want), line)
	}
}
