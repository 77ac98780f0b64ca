package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/clusterstate"
)

// MaxDescription is the most characters that a description can have.
const MaxDescription = 1024

// PlanDescribe replaces a cluster's description.
func (s *Service) PlanDescribe(ctx context.Context, ref Ref, request DescribeRequest) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		cluster, err := s.cluster(ctx, ref)
		if err != nil {
			return nil, err
		}
		c := &change{Plan: Plan{Cluster: refOf(cluster), Summary: fmt.Sprintf("Set the description of cluster %s.", ref), goal: immediate}}
		if strings.TrimSpace(request.Description) == "" {
			c.Summary = fmt.Sprintf("Remove the description of cluster %s.", ref)
		}
		if err := setDescription(editOf(c, cluster), request.Description); err != nil {
			return nil, err
		}
		return s.planOf(c)
	})
}

func setDescription(cluster *clusterv1.Cluster, text string) error {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	control := strings.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	switch length := utf8.RuneCountInString(text); {
	case length > MaxDescription:
		return invalid("description", "the description has %d characters, and the limit is %d", length, MaxDescription)
	case !utf8.ValidString(text):
		return invalid("description", "the description is not UTF-8")
	case control >= 0:
		return invalid("description", "the description has a control character in line %d", 1+strings.Count(text[:control], "\n"))
	case text == "":
		delete(cluster.Annotations, clusterstate.DescriptionAnnotation)
	default:
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, clusterstate.DescriptionAnnotation, text)
	}
	return nil
}
