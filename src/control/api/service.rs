//! The calls, from their messages to their answers.

use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use tokio::sync::{mpsc, oneshot};
use tonic::{Request, Response, Status};

use super::v1::driver_service_server::DriverService;
use super::v1::*;
use super::{Board, Order};
use crate::allocator::ExecutorId;

/// An order that waits to be carried out.
#[derive(Debug)]
pub struct Call {
    pub order: Order,
    /// Takes the executors that the order killed, or why it does not suit this application.
    pub answer: oneshot::Sender<Result<Vec<ExecutorId>, &'static str>>,
}

pub(super) struct Service {
    pub calls: mpsc::Sender<Call>,
    pub board: Board,
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl DriverService for Service {
    type WatchExecutorsStream = BoxStream<'static, Result<WatchExecutorsResponse, Status>>;

    async fn request_executors(
        &self,
        request: Request<RequestExecutorsRequest>,
    ) -> Reply<RequestExecutorsResponse> {
        let killed = self.carry_out(request).await?;
        Ok(RequestExecutorsResponse { killed }.into())
    }

    async fn report_load(&self, request: Request<ReportLoadRequest>) -> Reply<ReportLoadResponse> {
        self.carry_out(request).await?;
        Ok(ReportLoadResponse {}.into())
    }

    async fn kill_executors(
        &self,
        request: Request<KillExecutorsRequest>,
    ) -> Reply<KillExecutorsResponse> {
        let killed = self.carry_out(request).await?;
        Ok(KillExecutorsResponse { killed }.into())
    }

    async fn watch_executors(
        &self,
        _: Request<WatchExecutorsRequest>,
    ) -> Reply<Self::WatchExecutorsStream> {
        let events = self.board.watch()?;
        Ok(events.map(|event| Ok(WatchExecutorsResponse { event: Some(event) })).boxed().into())
    }

    async fn finish(&self, request: Request<FinishRequest>) -> Reply<FinishResponse> {
        self.carry_out(request).await?;
        Ok(FinishResponse {}.into())
    }
}

impl Service {
    async fn carry_out<T>(&self, request: Request<T>) -> Result<Vec<u32>, Status>
    where
        Order: TryFrom<T, Error = String>,
    {
        self.board.note_call();
        let order = Order::try_from(request.into_inner()).map_err(Status::invalid_argument)?;
        let ended = || Status::unavailable("this attempt of the application has ended");
        let (answer, answered) = oneshot::channel();
        self.calls.send(Call { order, answer }).map_err(|_| ended()).await?;
        let killed = answered.await.map_err(|_| ended())?.map_err(Status::failed_precondition)?;
        Ok(killed.into_iter().map(|executor| executor.0).collect())
    }
}
