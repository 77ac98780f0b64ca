package framework

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/record"
)

// The calls that a change of a cluster's record costs.
const (
	ReadRecordMethod  = "one.documentpool.info"
	WriteRecordMethod = "one.document.update"
)

// List runs `omnebula list`, whose items are records if it is given --opennebula. That call counts as a provider's.
func (s *Sandbox) List(ctx context.Context, args ...string) []record.Record {
	GinkgoHelper()
	program, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	text, err := Command{Program: program, Args: append([]string{"list", "-o", "json"}, args...), Environ: s.Env.Environ()}.Run(ctx)
	Expect(err).NotTo(HaveOccurred())
	var list struct{ Items []record.Record }
	Expect(json.Unmarshal([]byte(text), &list)).To(Succeed())
	return list.Items
}

// DeleteRecords removes all records, as the administrator of orphaned clusters would.
func (s *Sandbox) DeleteRecords(ctx context.Context) {
	GinkgoHelper()
	session, err := one.Open(connection.Settings{Endpoint: s.Env.Variables["ONE_XMLRPC"], Credential: s.Env.Variables["ONE_AUTH"]}, one.DefaultTiming, func(...string) {})
	Expect(err).NotTo(HaveOccurred())
	defer session.Close()
	for _, document := range s.Status(ctx).Documents {
		Expect(session.DeleteDocument(ctx, document.ID)).To(Succeed())
	}
}

// awaitRecords waits until no record has a change left to write.
func (s *Sandbox) awaitRecords(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		var list infrav1.OpenNebulaClusterList
		g.Expect(s.Client.List(ctx, &list)).To(Succeed())
		for _, infra := range list.Items {
			if !conditions.IsTrue(&infra, clusterv1.PausedCondition) {
				g.Expect(conditions.GetReason(&infra, infrav1.RecordedCondition)).NotTo(Equal(infrav1.RecordPendingReason))
			}
		}
	}).Should(Succeed())
}
