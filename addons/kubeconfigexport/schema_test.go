package kubeconfigexport_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSchema(t *testing.T) {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, env: env, namespace: env.Namespace(t)}
	export := r.newExport("ci", "ci-access")
	export.Spec.OwnerID = "abcdefghijklmnop"
	r.create(export)
	const accepted = ""
	for edit, refusal := range map[string]string{
		"serviceAccount: {groups: [a, 'system:masters']}":                        "set allowClusterAdmin",
		"serviceAccount: {groups: ['system:masters'], allowClusterAdmin: false}": "set allowClusterAdmin",
		"serviceAccount: {groups: ['system:masters'], allowClusterAdmin: true}":  accepted,
		"serviceAccount: {groups: ['system:masters ']}":                          "groups[0]",
		`serviceAccount: {groups: ["\tsystem:masters"]}`:                         "groups[0]",
		`serviceAccount: {user: "a\nb"}`:                                         "serviceAccount.user",
		"serviceAccount: {user: a, groups: ['Platform Team']}":                   accepted,
		"serviceAccount: {groups: []}":                                           "at least 1",
		"ttl: 87600h":                                                            accepted,
		"ttl: 87601h":                                                            "from 1m to 87600h",
		"ttl: 59s":                                                               "from 1m to 87600h",
		"ttl: 7d":                                                                "in h, m and s",
		"ttl: 24h, renewBefore: 4h":                                              accepted,
		"ttl: 1h, renewBefore: 60m":                                              "shorter than ttl",
		"renewBefore: 24h":                                                       "shorter than ttl",
		"renewBefore: 0s":                                                        "at least 10s",
		"targetSecretRef: {key: kubeconfig}":                                     accepted,
		"targetSecretRef: {key: value}":                                          "cannot change",
		"targetSecretRef: {name: other}":                                         "cannot change",
		"targetSecretRef: {name: prod-kubeconfig}":                               "Cluster API's own",
		"clusterRef: {name: other}":                                              "cannot change",
		"deletionPolicy: Keep":                                                   "deletionPolicy",
		"ownerID: null":                                                          "ownerID cannot",
	} {
		err := r.tryPatch(export.DeepCopy(), "spec: {"+edit+"}", client.DryRunAll, client.FieldValidation("Strict"))
		if refusal == accepted {
			r.Expect(err).NotTo(HaveOccurred(), edit)
		} else {
			r.Expect(err).To(MatchError(ContainSubstring(refusal)), edit)
		}
	}
}
