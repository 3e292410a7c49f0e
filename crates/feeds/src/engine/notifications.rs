//! Notifications: the list, the counts, marks, settings and the application's own.

use fanline_model::{
    Code, Id, NewNotice, NotificationId, NotificationSettings, NotificationSettingsEdit, Position, Result,
    limits::PAGE_ITEMS,
};

use super::Engine;
use crate::feed::notifications::{Counts, NotificationExpand, NotificationsRequest};

impl Engine {
    pub async fn notifications(&self, request: NotificationsRequest<'_>) -> Result<Vec<u8>> {
        self.feeds.notifications(request).await
    }

    pub async fn notification(&self, user: &Id, id: &Id, expand: NotificationExpand) -> Result<Vec<u8>> {
        self.feeds.notification(user, id, expand).await
    }

    pub async fn count_notifications(&self, user: &Id, kinds: Option<&[String]>) -> Result<Counts> {
        Ok(self.feeds.badge(&mut self.node.reading().await?, user, kinds).await?.counts)
    }

    pub async fn mark_notifications_seen(&self, user: Id, head: &str) -> Result<()> {
        let head = self.feeds.open_notifications_head(&user, "head", head)?;
        self.store.write(move |transaction| transaction.mark_notifications_seen(&user, head)).await
    }

    pub async fn mark_notifications_read(
        &self,
        user: Id,
        ids: Option<Vec<Id>>,
        head: Option<&str>,
    ) -> Result<()> {
        match &ids {
            None if head.is_none() => {
                return Err(Code::InvalidField.because("ids: send them, or head, or both"));
            }
            Some(ids) if ids.len() > PAGE_ITEMS => {
                return Err(Code::InvalidField.because(format!("ids: at most {PAGE_ITEMS} in one request")));
            }
            _ => {}
        }
        let head =
            head.map_or(Ok(Position::MAX), |head| self.feeds.open_notifications_head(&user, "head", head))?;
        let number = |id: &Id| id.parse().ok().map(|NotificationId(number)| number);
        let numbers: Option<Vec<_>> = ids.map(|ids| ids.iter().filter_map(number).collect());
        self.store
            .write(move |transaction| transaction.mark_notifications_read(&user, numbers.as_deref(), head))
            .await
    }

    pub async fn notification_settings(&self, user: &Id) -> Result<NotificationSettings> {
        self.feeds.notification_settings(user).await
    }

    pub async fn put_notification_settings(
        &self,
        user: Id,
        edit: NotificationSettingsEdit,
    ) -> Result<NotificationSettings> {
        edit.check()?;
        self.store.write(move |transaction| transaction.put_notification_settings(&user, &edit)).await
    }

    /// Gives its id, and whether it is new.
    pub async fn send_notice(&self, new: NewNotice) -> Result<(Id, bool)> {
        new.check()?;
        self.store.write(move |transaction| transaction.send_notice(&new)).await
    }

    pub async fn delete_notice(&self, id: Id) -> Result<()> {
        self.store.write(move |transaction| transaction.delete_notice(&id)).await
    }
}
