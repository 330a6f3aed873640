//! The fake ResourceManager's three calls, and its scheduler.

use std::mem;

use yarnmaster::allocator::ContainerId;
use yarnmaster::yarn::RM_TOKEN_KIND;
use yarnmaster::yarn::protos::*;

use super::cluster::token;
use super::{Cluster, Container, Exception, Outcome, Phase};

const ANYWHERE: &str = "*";
/// Named in grants. Nothing listens there.
const NODE_WEB_PORT: u16 = 8042;
const RELEASED: i32 = -100;

impl Cluster {
    pub(super) fn register(
        &mut self,
        request: RegisterApplicationMasterRequestProto,
    ) -> Result<RegisterApplicationMasterResponseProto, Exception> {
        self.check_in_cache()?;
        if self.last_response.is_some() {
            return Err(invalid_request("Application Master is already registered : application"));
        }
        self.last_response = Some(AllocateResponseProto::default());
        self.registrations.push(request);
        Ok(RegisterApplicationMasterResponseProto {
            maximum_capability: Some((&self.max_container).into()),
            queue: Some("default".into()),
            ..Default::default()
        })
    }

    pub(super) fn allocate(
        &mut self,
        request: AllocateRequestProto,
    ) -> Result<AllocateResponseProto, Exception> {
        if !self.knows_attempt {
            return Err(Exception::yarn("ApplicationAttemptNotFoundException", "no such attempt"));
        }
        let last = self.last_response()?;
        let (expected, id) = (last.response_id(), request.response_id());
        if id + 1 == expected {
            return Ok(last.clone());
        }
        if id != expected {
            return Err(invalid_request(&format!(
                "expect responseId to be {expected} but get {id}"
            )));
        }

        // As in YARN, requests are served between heartbeats: a count in this one can be stale.
        if self.queue_is_full {
            self.news.limit = Some(ResourceProto::default());
        } else {
            self.schedule();
        }
        self.apply(&request);
        self.heartbeats.push(request);

        let mut response = mem::take(&mut self.news);
        response.response_id = Some(id + 1);
        response.num_cluster_nodes.get_or_insert(self.nodes.len() as i32);
        response.limit.get_or_insert_with(|| (&self.max_container).into());
        response.am_rm_token = self.next_rm_key.map(|key| token(RM_TOKEN_KIND, key));
        Ok(self.last_response.insert(response).clone())
    }

    /// Like YARN, confirms only when asked again.
    pub(super) fn finish(
        &mut self,
        request: FinishApplicationMasterRequestProto,
    ) -> Result<FinishApplicationMasterResponseProto, Exception> {
        if self.killed {
            return Ok(FinishApplicationMasterResponseProto { is_unregistered: Some(true) });
        }
        let confirmed = self.outcome.is_some();
        if !confirmed {
            self.check_in_cache()?;
            self.last_response()?;
        }
        let outcome = self.outcome.get_or_insert_with(|| Outcome {
            status: request.final_application_status(),
            diagnostics: request.diagnostics().to_owned(),
            history_url: request.tracking_url().to_owned(),
            confirmed,
        });
        outcome.confirmed = confirmed;
        Ok(FinishApplicationMasterResponseProto { is_unregistered: Some(confirmed) })
    }

    /// Grants a container on this node with the next heartbeat, asked for or not.
    pub fn grant(&mut self, node_index: usize, priority: i32) -> ContainerId {
        self.last_container += 1;
        let id = ContainerId { number: self.last_container, ..self.master };
        let node = &mut self.nodes[node_index];
        node.room = node.room.saturating_sub(1);
        if node.key_sent.replace(node.key) != Some(node.key) {
            let token =
                NmTokenProto { node_id: Some(node.id_message()), token: Some(node.token()) };
            self.news.nm_tokens.push(token);
        }
        let grant = ContainerProto {
            node_http_address: Some(format!("{}:{NODE_WEB_PORT}", node.id.host)),
            id: Some(id.into()),
            node_id: Some(node.id_message()),
            resource: Some((&self.max_container).into()),
            priority: Some(PriorityProto { priority: Some(priority) }),
            container_token: Some(token("ContainerToken", id)),
        };
        for place in [&node.id.host, ANYWHERE] {
            if let Some(count) = self.asks.get_mut(&(priority, place.to_owned())) {
                *count = (*count - 1).max(0);
            }
        }
        self.news.allocated_containers.push(grant.clone());
        let (node, phase) = (node_index, Phase::Granted);
        let container = Container { node, phase, grant, launch: None, launched_at: None };
        self.containers.insert(id, container);
        id
    }

    /// How many containers of this priority are still asked for.
    pub fn wanted(&self, priority: i32) -> i32 {
        self.asks.get(&(priority, ANYWHERE.to_owned())).copied().unwrap_or(0)
    }

    /// Hands out the largest containers round the nodes, whatever size or place was asked for.
    fn schedule(&mut self) {
        let rows = self.asks.keys().filter(|(_, place)| place == ANYWHERE);
        for priority in rows.map(|(priority, _)| *priority).collect::<Vec<_>>() {
            while self.wanted(priority) > 0 {
                let Some(node) = self.next_usable_node() else { return };
                self.grant(node, priority);
            }
        }
    }

    fn next_usable_node(&mut self) -> Option<usize> {
        let index = (self.next_node..self.nodes.len()).chain(0..self.next_node).find(|&index| {
            let node = &self.nodes[index];
            node.room > 0 && !self.excluded_hosts.contains(&*node.id.host)
        })?;
        self.next_node = index + 1;
        Some(index)
    }

    fn apply(&mut self, request: &AllocateRequestProto) {
        for ask in &request.ask {
            let priority = ask.priority.unwrap_or_default().priority();
            self.asks.insert((priority, ask.resource_name().to_owned()), ask.num_containers());
        }
        for &id in &request.release {
            self.end(id.into(), Phase::Released, RELEASED, "Container released by application");
        }
        if let Some(changes) = &request.blacklist_request {
            self.excluded_hosts.extend(changes.blacklist_additions.iter().cloned());
            self.excluded_hosts.retain(|host| !changes.blacklist_removals.contains(host));
        }
    }

    fn check_in_cache(&self) -> Result<(), Exception> {
        let gone = || invalid_request("Application doesn't exist in cache");
        self.knows_attempt.then_some(()).ok_or_else(gone)
    }

    fn last_response(&self) -> Result<&AllocateResponseProto, Exception> {
        let forgotten = || Exception::yarn("ApplicationMasterNotRegisteredException", "register");
        self.last_response.as_ref().ok_or_else(forgotten)
    }
}

fn invalid_request(message: &str) -> Exception {
    Exception::yarn("InvalidApplicationMasterRequestException", message)
}
