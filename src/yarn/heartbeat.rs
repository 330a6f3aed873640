//! The allocator's heartbeats and their replies, as YARN's messages.

use std::collections::BTreeSet;

use prost::Message;

use super::protos::*;
use crate::allocator::{
    Ask, Completion, ContainerId, Grant, Heartbeat, HeartbeatReply, Host, NodeState, NodeUpdate,
    Place, ProfileId, Ticket,
};
use crate::redaction;

/// What Spark's own master reports. Nobody knows how much of an application is done.
const PROGRESS: f32 = 0.1;

pub(super) fn request(heartbeat: &Heartbeat, response_id: i32) -> AllocateRequestProto {
    let names = |hosts: &[Host]| hosts.iter().map(Host::to_string).collect();
    AllocateRequestProto {
        ask: heartbeat.asks.iter().map(resource_request).collect(),
        release: heartbeat.releases.iter().map(|&id| id.into()).collect(),
        blacklist_request: Some(ResourceBlacklistRequestProto {
            blacklist_additions: names(&heartbeat.exclude),
            blacklist_removals: names(&heartbeat.readmit),
        }),
        response_id: Some(response_id),
        progress: Some(PROGRESS),
    }
}

pub(super) fn reply(response: AllocateResponseProto) -> HeartbeatReply {
    HeartbeatReply {
        cluster_nodes: response.num_cluster_nodes().try_into().unwrap_or(0),
        granted: response.allocated_containers.into_iter().filter_map(grant).collect(),
        completed: response.completed_container_statuses.iter().filter_map(completion).collect(),
        updated_nodes: response.updated_nodes.into_iter().filter_map(node_update).collect(),
        preemption_notices: response.preempt.map(preemption_notices).unwrap_or_default(),
        leftover_containers: container_ids(&response.containers_from_previous_attempts),
        headroom: response.limit.map(Into::into),
    }
}

pub(super) fn container_ids(containers: &[ContainerProto]) -> Vec<ContainerId> {
    containers.iter().filter_map(|container| container.id).map(Into::into).collect()
}

fn resource_request(ask: &Ask) -> ResourceRequestProto {
    let place = match &ask.place {
        Place::Host(name) | Place::Rack(name) => name,
        Place::Anywhere => "*",
    };
    ResourceRequestProto {
        priority: Some(PriorityProto { priority: Some(ask.profile.0.cast_signed()) }),
        resource_name: Some(place.to_owned()),
        capability: Some((&ask.resources).into()),
        num_containers: Some(ask.count.try_into().unwrap_or(i32::MAX)),
        relax_locality: ask.is_confined.then_some(false),
        node_label_expression: ask.node_label.clone(),
        // A ResourceManager with opportunistic containers switched on needs this spelled out.
        execution_type_request: Some(ExecutionTypeRequestProto {
            execution_type: Some(ExecutionTypeProto::Guaranteed.into()),
        }),
        allocation_request_id: Some(0),
    }
}

/// A grant that lacks more than its id is passed on, so that it ends up released.
fn grant(container: ContainerProto) -> Option<Grant> {
    Some(Grant {
        container: container.id?.into(),
        node: container.node_id.unwrap_or_default().into(),
        profile: ProfileId(container.priority.unwrap_or_default().priority().cast_unsigned()),
        ticket: Ticket(container.container_token.unwrap_or_default().encode_to_vec().into()),
    })
}

fn completion(status: &ContainerStatusProto) -> Option<Completion> {
    Some(Completion {
        container: status.container_id?.into(),
        exit_status: status.exit_status(),
        diagnostics: redaction::apply(status.diagnostics()),
    })
}

fn node_update(report: NodeReportProto) -> Option<NodeUpdate> {
    let state = match NodeStateProto::try_from(report.node_state?) {
        Ok(NodeStateProto::NsNew | NodeStateProto::NsRunning) => NodeState::Usable,
        Ok(NodeStateProto::NsDecommissioning) => NodeState::Draining,
        _ => NodeState::Unusable,
    };
    Some(NodeUpdate { node: report.node_id?.into(), state })
}

fn preemption_notices(message: PreemptionMessageProto) -> Vec<ContainerId> {
    let strict = message.strict_contract.unwrap_or_default().container;
    let negotiable = message.contract.unwrap_or_default().container;
    let ids = strict.into_iter().chain(negotiable).filter_map(|it| it.id).map(ContainerId::from);
    ids.collect::<BTreeSet<_>>().into_iter().collect()
}
