package install

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/omnebula/omnebula/internal/release"
)

var Scheme = scheme

// WithOptions gives what Default would, without rendering the releases again.
func (p Plan) WithOptions(o Options) (_ Plan, err error) {
	p.Options = o
	if p.Operator, err = replaceImages(p.Operator, p.relocate); err != nil {
		return p, err
	}
	return p.settled()
}

func (p *Plan) AddRelease(source release.Provider) error { return p.addRelease(source) }

// Deployments are those that a provider will have.
func (p Plan) Deployments(provider Provider) ([]appsv1.Deployment, error) {
	workloads, err := p.workloads(provider)
	if err != nil {
		return nil, err
	}
	return deploymentsIn(workloads)
}
