package opennebula

import (
	"encoding/xml"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestLimit(t *testing.T) {
	g := NewWithT(t)
	var account Account
	g.Expect(xml.Unmarshal([]byte(`<USER><ID>2</ID>
		<VM_QUOTA>
			<VM><CLUSTER_IDS>100</CLUSTER_IDS><VMS>1</VMS></VM>
			<VM><VMS>5</VMS><VMS_USED>2</VMS_USED><CPU>-1</CPU><CPU_USED>0.50</CPU_USED><MEMORY>-2</MEMORY><PCI_DEV>-1</PCI_DEV></VM>
		</VM_QUOTA>
		<DEFAULT_USER_QUOTAS>
			<VM_QUOTA><VM><CPU>8</CPU><MEMORY>64</MEMORY><PCI_DEV>-1</PCI_DEV></VM></VM_QUOTA>
			<NETWORK_QUOTA><NETWORK><ID>3</ID><LEASES>0</LEASES></NETWORK></NETWORK_QUOTA>
		</DEFAULT_USER_QUOTAS></USER>`), &account)).To(Succeed())
	for counter, want := range map[Counter][]float64{
		{VMQuota, 0, "VMS"}: {5, 2}, {VMQuota, 0, "CPU"}: {8, 0.5}, {VMQuota, 0, "MEMORY"}: nil, {VMQuota, 0, "PCI_DEV"}: nil,
		{NetworkQuota, 3, "LEASES"}: {0, 0}, {NetworkQuota, 0, "LEASES"}: nil,
	} {
		var got []float64
		if limit, used, limited := account.Limit(counter); limited {
			got = []float64{limit, used}
		}
		g.Expect(got).To(Equal(want), "%v", counter)
	}
}

func TestExplainRefusal(t *testing.T) {
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for want, expiry := range map[string]time.Time{
		"the login token expired at 2030-01-02T03:04:05Z": now,
		"was deleted":            now.Add(time.Hour),
		"refuses the credential": {},
	} {
		NewWithT(t).Expect((&client{password: "p"}).explainRefusal(errBusy, expiry, now)).To(ContainSubstring(want))
	}
}
