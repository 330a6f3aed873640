//! The fake NodeManagers' one call.

use std::time::Instant;

use yarnmaster::allocator::ContainerId;
use yarnmaster::yarn::protos::*;

use super::{Cluster, Exception, Phase};

impl Cluster {
    pub(super) fn start_containers(
        &mut self,
        node: usize,
        request: StartContainersRequestProto,
    ) -> Result<StartContainersResponseProto, Exception> {
        let mut response = StartContainersResponseProto::default();
        for start in request.start_container_request {
            let id = self.container_for(node, start.container_token)?;
            match self.start_container(id, start.container_launch_context.unwrap_or_default()) {
                Ok(()) => response.succeeded_requests.push(id.into()),
                Err(Exception { class, message }) => {
                    let exception = SerializedExceptionProto {
                        message: Some(message),
                        class_name: Some(class),
                    };
                    let failure = ContainerExceptionMapProto { exception: Some(exception) };
                    response.failed_requests.push(failure);
                }
            }
        }
        Ok(response)
    }

    fn container_for(
        &self,
        node: usize,
        token: Option<TokenProto>,
    ) -> Result<ContainerId, Exception> {
        let check = || {
            let id = str::from_utf8(&token.as_ref()?.identifier).ok()?.parse().ok()?;
            let container = self.containers.get(&id)?;
            (container.node == node && container.grant.container_token == token).then_some(id)
        };
        check().ok_or_else(|| Exception::invalid_token("Invalid container token"))
    }

    fn start_container(
        &mut self,
        id: ContainerId,
        context: ContainerLaunchContextProto,
    ) -> Result<(), Exception> {
        let container = self.containers.get_mut(&id).expect("its token was checked");
        if let Some(refusal) = &self.nodes[container.node].refusal {
            return Err(refusal.clone());
        }
        if container.launch.is_some() {
            let message = format!("Attempt to relaunch the same container with id {id}.");
            return Err(Exception::yarn("YarnException", message));
        }
        container.launch = Some(context);
        container.launched_at = Some(Instant::now());
        self.launches += 1;
        // A node starts a container that was released meanwhile, and stops it at its next heartbeat.
        if container.phase == Phase::Granted {
            container.phase = Phase::Running;
        }
        Ok(())
    }
}
